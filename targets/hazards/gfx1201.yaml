# RDNA 4 has a wait instruction for each counter. Sources as in rdna.yaml.
extends: [hazards/rdna]
hazards:
  kinds:
    lds_load: [{all: [ds, load], none: store}]
    lds_store: [{all: [ds, store]}]
    # RDNA 4 still accepts the older `s_waitcnt`, and ignores its operand.
    idle: [{opcodes: [S_WAIT_IDLE, S_WAITCNT]}]
  idle: idle
  repairs:
    wmma_factor:
      source: fixWMMAHazards
      producer: {kind: wmma, operands: results}
      consumer: {kind: wmma, operands: sources, roles: [source0, source1]}
      ends_after: {valu: 1}
      insert: {opcode: V_NOP_e32, reads: exec}
  counters:
    loadcnt: {source: SIInsertWaitcnts.cpp, in_order: [load_access], drained_before: [return]}
    storecnt: {source: SIInsertWaitcnts.cpp, in_order: [store_access], outlives_calls: true}
    dscnt:
      source: SIInsertWaitcnts.cpp
      in_order: [lds_access]
      drained_before: [return]
      hoisting: {loads: lds_load, allows_prefetch: true, without: lds_store}
    # Exports and image loads are not counted, but a function waits for them on entry.
    expcnt: {source: SIInsertWaitcnts.cpp}
    samplecnt: {source: SIInsertWaitcnts.cpp}
    bvhcnt: {source: SIInsertWaitcnts.cpp}
    kmcnt: {source: SIInsertWaitcnts.cpp, in_order: [message], out_of_order: [scalar_access], drained_before: [return]}
  waits:
    - {opcode: S_WAIT_LOADCNT_DSCNT, needs_all: true, fields: {loadcnt: 0x3F00, dscnt: 0x3F}}
    - {opcode: S_WAIT_STORECNT_DSCNT, needs_all: true, fields: {storecnt: 0x3F00, dscnt: 0x3F}}
    - {opcode: S_WAIT_LOADCNT, soft: S_WAIT_LOADCNT_soft, fields: {loadcnt: 0x3F}}
    - {opcode: S_WAIT_DSCNT, soft: S_WAIT_DSCNT_soft, fields: {dscnt: 0x3F}}
    - {opcode: S_WAIT_EXPCNT, fields: {expcnt: 0x7}}
    - {opcode: S_WAIT_STORECNT, soft: S_WAIT_STORECNT_soft, fields: {storecnt: 0x3F}}
    - {opcode: S_WAIT_SAMPLECNT, soft: S_WAIT_SAMPLECNT_soft, fields: {samplecnt: 0x3F}}
    - {opcode: S_WAIT_BVHCNT, soft: S_WAIT_BVHCNT_soft, fields: {bvhcnt: 0x7}}
    - {opcode: S_WAIT_KMCNT, soft: S_WAIT_KMCNT_soft, fields: {kmcnt: 0x1F}}
  fences:
    workgroup: {local: [dscnt], global: [loadcnt, storecnt], acquire: [{opcode: GLOBAL_INV, immediates: [8], reads: exec}]}
    agent: {local: [dscnt], global: [loadcnt, storecnt], acquire: [{opcode: GLOBAL_INV, immediates: [16], reads: exec}]}
    system:
      local: [dscnt]
      global: [loadcnt, storecnt]
      release: [{opcode: GLOBAL_WB, immediates: [24], reads: exec}]
      acquire: [{opcode: GLOBAL_INV, immediates: [24], reads: exec}]
