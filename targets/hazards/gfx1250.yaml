# gfx1250 runs VALU work beside a WMMA or a transcendental. Sources as in rdna.yaml.
extends: [hazards/gfx1201]
hazards:
  kinds:
    store_access:
      - {any: [buffer, flat], all: store, none: async, except: ["*_RTN*", "*_PREFETCH_*"]}
      - {opcodes: GLOBAL_WB*}
    async_transfer: [{all: [async, flat]}]
    tensor_transfer: [{all: async, none: flat}]
    xdl: [{all: [wmma, xdl]}]
    sparse: [{opcodes: V_SWMMAC_*}]
    coexecuting: [{any: valu, none: [trans, wmma]}]
    beside_trans: [{any: valu, none: trans}]
    # LLVM does not look at the results of a dual-issued pair.
    coexecuting_alone: [{any: valu, none: [trans, wmma], except: V_DUAL_*}]
    beside_trans_alone: [{any: valu, none: trans, except: V_DUAL_*}]
  wait_states:
    nop: V_NOP_e32
    longest_nop: 1
    supplied_by: valu
    reach: 9
    window: 5
    clauses: {kinds: [smem], unless_feature: -xnack, unpadded: true}
    rules:
      wmma_factor:
        source: checkWMMACoexecutionHazards
        producer: {kind: xdl, operands: results}
        consumer: {kind: xdl, operands: sources, roles: [source0, source1]}
        needs:
          - {producer: sparse, passes: 8, states: 3}
          - {producer: sparse, states: 5}
          - {passes: 4, states: 2}
          - {passes: 8, states: 5}
          - {states: 9}
      wmma_result:
        source: checkWMMACoexecutionHazards
        producer: {kind: xdl, operands: results}
        consumer: {kind: coexecuting, operands: sources}
        needs: &before_valu
          - {producer: sparse, passes: 8, states: 2}
          - {producer: sparse, states: 4}
          - {passes: 4, states: 1}
          - {passes: 8, states: 4}
          - {states: 8}
      wmma_overwritten:
        source: checkWMMACoexecutionHazards
        producer: {kind: xdl, operands: all, roles: [result, source0, source1]}
        consumer: {kind: coexecuting_alone, operands: results}
        needs: *before_valu
  repairs:
    trans_result:
      source: fixVALUTransCoexecutionHazards
      producer: {kind: trans, operands: results}
      consumer: {kind: beside_trans, operands: sources}
      ends_after: {valu: 1}
      insert: {opcode: V_NOP_e32, reads: exec}
    trans_source:
      source: fixVALUTransCoexecutionHazards
      producer: {kind: trans, operands: sources}
      consumer: {kind: beside_trans_alone, operands: results, files: [vector]}
      ends_after: {valu: 1}
      insert: {opcode: V_NOP_e32, reads: exec}
  counters:
    expcnt: null
    samplecnt: null
    bvhcnt: null
    asynccnt: {source: SIInsertWaitcnts.cpp, in_order: [async_transfer], outlives_calls: true}
    tensorcnt: {source: SIInsertWaitcnts.cpp, in_order: [tensor_transfer], outlives_calls: true}
  waits:
    - {opcode: S_WAIT_LOADCNT_DSCNT, needs_all: true, fields: {loadcnt: 0x3F00, dscnt: 0x3F}}
    - {opcode: S_WAIT_STORECNT_DSCNT, needs_all: true, fields: {storecnt: 0x3F00, dscnt: 0x3F}}
    - {opcode: S_WAIT_LOADCNT, soft: S_WAIT_LOADCNT_soft, fields: {loadcnt: 0x3F}}
    - {opcode: S_WAIT_DSCNT, soft: S_WAIT_DSCNT_soft, fields: {dscnt: 0x3F}}
    - {opcode: S_WAIT_STORECNT, soft: S_WAIT_STORECNT_soft, fields: {storecnt: 0x3F}}
    - {opcode: S_WAIT_KMCNT, soft: S_WAIT_KMCNT_soft, fields: {kmcnt: 0x1F}}
    - {opcode: S_WAIT_ASYNCCNT, fields: {asynccnt: 0x3F}}
    - {opcode: S_WAIT_TENSORCNT, fields: {tensorcnt: 0x3F}}
  # A workgroup shares one cache, so its fence invalidates nothing.
  fences:
    workgroup: {acquire: []}
