# RDNA 4 has a wait instruction for each counter. Sources as in rdna.yaml.
extends: [hazards/rdna]
hazards:
  kinds:
    lds_load: [{all: [ds, load], none: store}]
    lds_store: [{all: [ds, store]}]
  counters:
    loadcnt: {source: SIInsertWaitcnts.cpp, in_order: [load_access], drained_before: [return]}
    storecnt: {source: SIInsertWaitcnts.cpp, in_order: [store_access], outlives_calls: true}
    dscnt:
      source: SIInsertWaitcnts.cpp
      in_order: [lds_access]
      drained_before: [return]
      hoisting: {loads: lds_load, allows_prefetch: true, without: lds_store}
    kmcnt: {source: SIInsertWaitcnts.cpp, in_order: [message], out_of_order: [scalar_access], drained_before: [return]}
  waits:
    - {opcode: S_WAIT_LOADCNT_DSCNT, needs_all: true, fields: {loadcnt: 0x3F00, dscnt: 0x3F}}
    - {opcode: S_WAIT_STORECNT_DSCNT, needs_all: true, fields: {storecnt: 0x3F00, dscnt: 0x3F}}
    - {opcode: S_WAIT_LOADCNT, soft: S_WAIT_LOADCNT_soft, fields: {loadcnt: 0x3F}}
    - {opcode: S_WAIT_DSCNT, soft: S_WAIT_DSCNT_soft, fields: {dscnt: 0x3F}}
    - {opcode: S_WAIT_STORECNT, soft: S_WAIT_STORECNT_soft, fields: {storecnt: 0x3F}}
    - {opcode: S_WAIT_KMCNT, soft: S_WAIT_KMCNT_soft, fields: {kmcnt: 0x1F}}
  fences:
    workgroup: {local: [dscnt], global: [loadcnt, storecnt], acquire: [{opcode: GLOBAL_INV, immediates: [8]}]}
    agent: {local: [dscnt], global: [loadcnt, storecnt], acquire: [{opcode: GLOBAL_INV, immediates: [16]}]}
    system:
      local: [dscnt]
      global: [loadcnt, storecnt]
      release: [{opcode: GLOBAL_WB, immediates: [24]}]
      acquire: [{opcode: GLOBAL_INV, immediates: [24]}]
