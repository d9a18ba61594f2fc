# CDNA 3 adds hazards of result forwarding. Sources as in cdna.yaml.
extends: [hazards/cdna2]
hazards:
  kinds:
    asm: [{opcodes: INLINEASM*}]
    valu_but_trans: [{any: [valu, lds_dma], none: trans}]
    lane_read: [{opcodes: "V_READ{,FIRST}LANE_B32"}]
    any_lane_access: [{opcodes: "V_{READ,READFIRST,WRITE}LANE_B32"}]
    never_beside_matrix:
      - {any: [terminator, trans, dot, mfma]}
      - {opcodes: [V_PK_*, "V_CVT_PK_{FP8,BF8}_F32_e64", "V_{MQSAD,QSAD}_*"], except: "V_PK_{MAXIMUM3,MINIMUM3}_*"}
    writes_in_place: [{opcodes: "V_{PK,DOT2,FMA_MIX,FMA_MIXLO}_*"}]
    partial_write:
      # `dst_sel`, of one source and of two, is not DWORD.
      - {any: sdwa, except: [V_CMP*], operands: [7, 8], immediate: {at: -3, mask: 7, value: 6}}
      - {any: sdwa, except: [V_CMP*], operands: [9, 12], immediate: {at: -4, mask: 7, value: 6}}
      # The bit that selects the result's high half. On packed instructions the same bit means
      # something else and is usually set, and LLVM does not tell the two apart.
      - opcodes:
          - "V_{PK,DOT2,PACK,ASHR_PK,FMA_MIX,FMA_MIXLO,FMA_MIXHI}_*"
          - "V_{MAD,FMA,DIV_FIXUP}_?16_gfx9_e64"
          - "V_{MIN3,MAX3,MED3,BITOP3,MAD_I32,MAD_U32}_?16_e64"
          - "V_{ADD,SUB}_I16_e64"
          - "V_*_opsel*"
          - "V_CVT_{PK_FP8,PK_BF8,SR,PKNORM,SCALEF32}_*"
        except: [V_PK_FMAC_F16_e32, "V_CVT_SCALEF32_{PK32,SR_PK32,2XPK16}_*"]
        immediate: {at: 1, mask: 8}
      # Conversions that write one byte, or half of one.
      - {opcodes: ["V_CVT_{SR,SCALEF32_SR}_{FP8,BF8}_*", V_CVT_SCALEF32_PK_FP4_*], immediate: {at: 5, mask: 4}}
      - {opcodes: V_CVT_SCALEF32_SR_PK_FP4_*}
  wait_states:
    rules:
      store_data:
        needs: [{states: 2}]
      trans_forwarding:
        source: checkVALUHazards
        producer: {kind: trans, operands: results}
        consumer: {kind: valu_but_trans, operands: sources}
        needs: [{states: 1}]
      partial_forwarding:
        source: checkVALUHazards, checkInlineAsmHazards
        producer: {kind: partial_write, operands: results}
        consumer: &any_operand {kind: valu_or_asm, operands: all}
        spurious: writes_in_place
        needs: [{states: 1}]
      asm_forwarding:
        source: checkVALUHazards, checkInlineAsmHazards
        producer: {kind: asm, operands: writes}
        consumer: *any_operand
        needs: [{states: 1}]
      scalar_source:
        source: checkVALUHazards
        producer: {kind: valu, operands: writes, files: [scalar]}
        consumer: {kind: valu, operands: sources, files: [scalar]}
        needs: [{states: 2}]
      carry:
        source: checkVALUHazards
        producer: {kind: valu, operands: writes, register: vcc}
        consumer: {kind: valu, operands: reads, register: vcc}
        needs: [{states: 2}]
      lane_source:
        source: checkVALUHazards
        producer: {kind: valu, operands: writes, files: [vector]}
        consumer: {kind: lane_read, operands: sources, files: [vector]}
        needs: [{states: 1}]
      lane_exec:
        source: checkVALUHazards
        producer: {kind: valu, operands: writes, register: exec}
        consumer: {kind: any_lane_access, operands: implied, register: exec}
        needs: [{states: 4}]
  unpacking:
    source: SIPreEmitPeephole.cpp
    behind: mfma
    until: never_beside_matrix
    into: {V_PK_ADD_F32: V_ADD_F32_e64, V_PK_MUL_F32: V_MUL_F32_e64, V_PK_FMA_F32: V_FMA_F32_e64}
  fences:
    agent:
      release: [{opcode: BUFFER_WBL2, immediates: [16], reads: exec}]
      acquire: [{opcode: BUFFER_INV, immediates: [16], reads: exec}]
    system:
      release: [{opcode: BUFFER_WBL2, immediates: [17], reads: exec}]
      acquire: [{opcode: BUFFER_INV, immediates: [17], reads: exec}]
