version: 1
name: gfx1201
description: AMD RDNA 4, wave32
extends: [families/rdna, scheduling/rdna, allocation/rdna, hardware/gfx1201, hazards/gfx1201, lowering/gfx1201,
          assembly/gfx1201]

# LLVM gives this generation no separate unit for transcendentals.
compiler:
  units: {TransVALU: null}
  timings:
    trans: {units: {TransVALU: null, VALU: 1}}
    double_trans: {units: {TransVALU: null}}

scheduling:
  dual_issue: {shared_sources: V_MOV_B32_e32}
