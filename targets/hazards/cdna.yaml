# What all CDNA processors share. The sources are functions of LLVM 22's GCNHazardRecognizer.cpp, and its
# SIInsertWaitcnts.cpp and SIMemoryLegalizer.cpp.
extends: [hazards/amdgpu]
hazards:
  kinds:
    anything: [{}]
    salu: [{any: salu}]
    valu_or_asm: [{any: [valu, lds_dma]}, {opcodes: INLINEASM*}]
    mfma: [{any: mfma}]
    dpp: [{any: dpp}]
    div_fmas: [{opcodes: V_DIV_FMAS_*}]
    lane_access: [{opcodes: "V_{READ,WRITE}LANE_B32"}]
    set_state: [{opcodes: S_SETREG_*}]
    state_access: [{opcodes: "S_{GET,SET}REG_*"}]
    m0_reader:
      - {any: lds_dma}
      - {opcodes: ["S_MOVREL{S,D}_*", S_SENDMSG, S_SENDMSGHALT, S_TTRACEDATA, "DS_{READ,WRITE}_ADDTID_B32", DS_GWS_*]}
    late_reading_store:
      - {all: [flat, store]}
      - {all: [buffer, store], constant: scalar_offset}
    vector_access:
      - {any: [buffer, image, global, scratch], except: ["BUFFER_{INV,WBL2,WBINVL1}*"]}
      - {any: flat, spaces: [0, 1, 4, 5]}

  wait_states:
    nop: S_NOP
    longest_nop: 16
    reach: 19
    window: 5
    wide_window: {register: agpr0, window: 19}
    clauses: {kinds: [smem, vmem], unless_feature: -xnack}
    rules:
      scalar_address:
        source: checkVMEMHazards
        producer: {kind: valu, operands: writes, files: [scalar]}
        consumer: {kind: vmem, operands: inputs, files: [scalar]}
        needs: [{states: 5}]
      store_data:
        source: checkVALUHazardsHelper
        producer: {kind: late_reading_store, operands: sources, roles: [data], wider_than: 64}
        consumer: {kind: valu_or_asm, operands: results, files: [vector, accumulator]}
        needs: [{states: 1}]
      dpp_source:
        source: checkDPPHazards
        producer: {kind: anything, operands: writes, files: [vector]}
        consumer: {kind: dpp, operands: inputs, files: [vector]}
        needs: [{states: 2}]
      dpp_exec:
        source: checkDPPHazards
        producer: {kind: valu, operands: writes, register: exec}
        consumer: {kind: dpp, operands: implied, register: exec}
        needs: [{states: 5}]
      div_fmas:
        source: checkDivFMasHazards
        producer: {kind: valu, operands: writes, register: vcc}
        consumer: {kind: div_fmas, operands: implied, register: vcc}
        needs: [{states: 4}]
      lane_select:
        source: checkRWLaneHazards
        producer: {kind: valu, operands: writes, files: [scalar]}
        consumer: {kind: lane_access, operands: sources, roles: [source1], files: [scalar]}
        needs: [{states: 4}]
      hardware_state:
        source: checkGetRegHazards, checkSetRegHazards
        producer: {kind: set_state, operands: state}
        consumer: {kind: state_access, operands: state}
        needs: [{states: 2}]
      m0:
        source: checkReadM0Hazards
        producer: {kind: salu, operands: writes, register: m0}
        consumer: {kind: m0_reader, operands: implied, register: m0}
        needs: [{states: 1}]

  counters:
    vmcnt:
      source: SIInsertWaitcnts.cpp
      in_order: [vector_access]
      shared_out_of_order: true
      overwritten_by: plain_load
      drained_before: [return, invalidate]
      hoisting: {loads: vmem_load, with: vector_access}
    lgkmcnt:
      source: SIInsertWaitcnts.cpp
      in_order: [lds_access, message]
      out_of_order: [scalar_access]
      shared_out_of_order: true
      drained_before: [return]
    expcnt: {source: SIInsertWaitcnts.cpp}
  waits:
    - {opcode: S_WAITCNT, soft: S_WAITCNT_soft, fields: {vmcnt: 0xC00F, expcnt: 0x70, lgkmcnt: 0xF00}}
  fences:
    workgroup: {local: [lgkmcnt], awaits_transfers: true}
    agent: &beyond_the_workgroup
      local: [lgkmcnt]
      global: [vmcnt]
      acquire: [{opcode: BUFFER_WBINVL1_VOL, reads: exec}]
    system: *beyond_the_workgroup
