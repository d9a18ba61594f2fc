version: 1
name: z16
description: IBM z16
extends: [families/systemz, scheduling/systemz, allocation/systemz, hardware/z16, hazards/z16, lowering/z16]

# Where z16 differs from z15. LLVM 22, SystemZScheduleZ16.td.
opcodes:
  - {match: DEB, timing: [after_20, lsu, vecfpd_20, normal, late_read]}
  - {match: [WFMAXB, WFMSXB, WFNMAXB, WFNMSXB], timing: [after_20, vec_2, normal]}
  - {match: MXBR, timing: [after_20, vec_4, alone]}
  - {match: [DEBR, SQEBR, WFDSB, WFSQSB], timing: [after_20, vecfpd_20, normal]}
