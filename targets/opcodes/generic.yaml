# The opcodes that LLVM gives every target, and the scheduling directives.
opcodes:
  - {match: COPY, class: copy, traits: generic}
  - {match: [REG_SEQUENCE, INSERT_SUBREG, EXTRACT_SUBREG, SUBREG_TO_REG, COPY_TO_REGCLASS], class: copy, traits: generic}
  - {match: PHI, class: meta, traits: generic}
  - {match: BUNDLE, class: bundle, traits: generic}
  - {match: INLINEASM, class: inline_asm, traits: generic}
  - {match: INLINEASM_BR, class: inline_asm, traits: [generic, side_effects, boundary]}
  - {match: DBG_*, class: debug, traits: [generic, meta]}
  - {match: IMPLICIT_DEF, class: meta, traits: [generic, meta, rematerializable]}
  - {match: [KILL, LIFETIME_START, LIFETIME_END, ARITH_FENCE], class: meta, traits: [generic, meta]}
  - {match: [CFI_INSTRUCTION, "{EH,GC,ANNOTATION}_LABEL", FAKE_USE], class: meta, traits: [generic, meta, boundary]}
  - {match: [MEMBARRIER, PSEUDO_PROBE], class: meta, traits: [generic, meta, side_effects]}
  - {match: [SCHED_BARRIER, SCHED_GROUP_BARRIER, IGLP_OPT], class: directive, traits: [meta, side_effects]}
