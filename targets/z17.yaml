version: 1
name: z17
description: IBM z17
extends: z16

compiler:
  source: LLVM 22, SystemZScheduleZ17.td

# LLVM 22, SystemZScheduleZ17.td and SystemZInstr*.td.
opcodes:
  # Faster than on z16
  - {match: [MSFI, MSGFI, MSGFR, MSGR, MSR], timing: [after_4, fxa, normal]}
  - {match: [MSGRKC, MSRKC], timing: [after_4, after_4, fxa, normal]}
  - {match: [MS, MSG, MSGF, MSY], timing: [after_8, fxa, lsu, normal, late_read]}
  - {match: [MSC, MSGC], timing: [after_8, after_8, fxa, lsu, normal, late_read]}
  - {match: [MGRK, MLGR], timing: [after_5, fxa_2, alone]}
  - {match: [MG, MLG], timing: [after_9, fxa_2, lsu, alone, late_read]}
  - {match: [WFAXB, WFIXB, WFLRX, WFSXB], timing: [after_8, vec, normal]}
  - {match: [WFMXB, "WF{,N}M[AS]XB"], timing: [after_20, vec, normal]}
  # New
  - {match: "{,L}LXA[BHFGQ]", class: salu, timing: [after_2, fxa_2, normal]}
  - {match: [CLZG, CTZG], class: salu, timing: [after_3, fxa, normal]}
  - {match: [BDEPG, BEXTG], class: salu, timing: [after_4, fxa, normal]}
  - match: ["V{AVG,AVGL,CEQ,CH,CHL,CLZ,CTZ,LC,LP,MN,MNL,MX,MXL}Q", "VGEM[BHFGQ]", "VUP{H,L,LH,LL}G"]
    class: valu
    timing: [after_2, vec, normal]
  - {match: ["VBLEND[BHFGQ]", VEVAL], class: valu, traits: four_registers, timing: [after_2, vec, normal]}
  - {match: [VECQ, VECLQ], class: valu, timing: [after_3, vec, normal]}
  - {match: "VC{EQ,H,HL}QS", class: valu, timing: [after_3, after_3, vec, normal]}
  - {match: ["VM{E,LE,O,LO}G", "VM{H,L,LH}[GQ]"], class: valu, timing: [after_4, vec, normal]}
  - {match: ["VMA{E,LE,O,LO}G", "VMA{H,L,LH}[GQ]"], class: valu, traits: four_registers, timing: [after_4, vec, normal]}
  - {match: "V[DR]{,L}[FGQ]", class: trans, traits: side_effects, timing: [after_30, vecfpd_30, normal]}

assembly:
  forms:
    load_indexed_address: {match: "{,l}lxa[bhfgq]", operands: [result, address]}
    compare_quadword: {match: [vecq, veclq], operands: [], writes: cc}
    compare_quadwords: {match: "vc{eq,h,hl}qs", writes: cc}
