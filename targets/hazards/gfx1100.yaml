# RDNA 3. Sources as in rdna.yaml.
extends: [hazards/rdna]
hazards:
  kinds:
    # Memory instructions wait for VALU results, as does a wait with `va_vdst` at zero.
    valu_drain: [{any: [buffer, image, flat, ds, export]}, {opcodes: S_WAITCNT_DEPCTR, immediate: {at: 0, mask: 0xF000, equal: true}}]
    idle: [{opcodes: S_WAIT_IDLE}]
  idle: idle
  repairs:
    trans_use:
      source: fixVALUTransUseHazard
      producer: {kind: trans, operands: writes, files: [vector]}
      consumer: {kind: valu, operands: sources, files: [vector]}
      ends_after: {valu: 6, trans: 2, valu_drain: 1}
      insert: {opcode: S_WAITCNT_DEPCTR, immediates: [0x0F9F]}
    wmma_factor:
      source: fixWMMAHazards
      producer: {kind: wmma, operands: results}
      consumer: {kind: wmma, operands: sources, roles: [source0, source1]}
      ends_after: {valu: 1}
      insert: {opcode: V_NOP_e32, reads: exec}
  counters:
    vmcnt:
      source: SIInsertWaitcnts.cpp
      in_order: [load_access]
      overwritten_by: plain_load
      drained_before: [return, invalidate]
      hoisting: {loads: vmem_load, with: vmem_load}
    lgkmcnt:
      source: SIInsertWaitcnts.cpp
      in_order: [lds_access, message]
      out_of_order: [scalar_access]
      drained_before: [return]
    expcnt: {source: SIInsertWaitcnts.cpp}
    vscnt: {source: SIInsertWaitcnts.cpp, in_order: [store_access], outlives_calls: true}
  waits:
    - {opcode: S_WAITCNT, soft: S_WAITCNT_soft, fields: {vmcnt: 0xFC00, expcnt: 0x7, lgkmcnt: 0x3F0}}
    - {opcode: S_WAITCNT_VSCNT, soft: S_WAITCNT_VSCNT_soft, register: sgpr_null, fields: {vscnt: 0x3F}}
    # Only hand-written code has these two.
    - {opcode: S_WAITCNT_VMCNT, register: sgpr_null, fields: {vmcnt: 0x3F}}
    - {opcode: S_WAITCNT_LGKMCNT, register: sgpr_null, fields: {lgkmcnt: 0x3F}}
  fences:
    workgroup: {local: [lgkmcnt], global: [vmcnt, vscnt], acquire: [{opcode: BUFFER_GL0_INV, reads: exec}]}
    agent: &beyond_the_workgroup
      local: [lgkmcnt]
      global: [vmcnt, vscnt]
      acquire: [{opcode: BUFFER_GL1_INV, reads: exec}, {opcode: BUFFER_GL0_INV, reads: exec}]
    system: *beyond_the_workgroup
