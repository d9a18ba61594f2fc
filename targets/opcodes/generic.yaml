# The opcodes that LLVM gives every target, and the scheduling directives. LLVM 22, Target.td.
opcodes:
  - {match: [COPY, REG_SEQUENCE, INSERT_SUBREG, SUBREG_TO_REG], class: copy, traits: generic}
  - {match: BUNDLE, class: bundle, traits: generic}
  - {match: INLINEASM, class: inline_asm, traits: generic}
  - {match: INLINEASM_BR, class: inline_asm, traits: [generic, side_effects, boundary]}
  - {match: DBG_*, class: debug, traits: [generic, meta]}
  - {match: [SCHED_BARRIER, SCHED_GROUP_BARRIER, IGLP_OPT], class: directive, traits: [meta, side_effects], timing: []}
  - {match: [EXTRACT_SUBREG, COPY_TO_REGCLASS], class: copy, traits: generic}
  - {match: [PHI, INIT_UNDEF], class: meta, traits: generic}
  - {match: ANNOTATION_LABEL, class: meta, traits: [generic, boundary]}
  - {match: IMPLICIT_DEF, class: meta, traits: [generic, meta, rematerializable]}
  - {match: [KILL, LIFETIME_*, ARITH_FENCE, CONVERGENCECTRL_*], class: meta, traits: [generic, meta]}
  - {match: [CFI_INSTRUCTION, EH_LABEL, GC_LABEL, FAKE_USE], class: meta, traits: [generic, meta, boundary]}
  - {match: [MEMBARRIER, PSEUDO_PROBE], class: meta, traits: [generic, meta, side_effects]}
  - {match: JUMP_TABLE_DEBUG_INFO, class: meta, traits: [generic, meta]}
  - {match: LOCAL_ESCAPE, class: meta, traits: generic}
  - {match: RELOC_NONE, class: meta, traits: [generic, side_effects]}
  - {match: LOAD_STACK_GUARD, class: other, traits: [generic, load, rematerializable]}
  # Places that a runtime or a tracer patches.
  - {match: [STACKMAP, PATCHPOINT], class: other, traits: [generic, call, load, side_effects]}
  - {match: [STATEPOINT, FENTRY_CALL, PATCHABLE_*EVENT_CALL], class: other, traits: [generic, call, load, store, side_effects]}
  - {match: PATCHABLE_RET, class: branch, traits: [generic, terminator]}
  - {match: PATCHABLE_OP, traits: [load, store]}
  - {match: PATCHABLE_*, class: other, traits: [generic, side_effects]}
