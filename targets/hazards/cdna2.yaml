# The matrix hazards of CDNA 2 and later. Sources as in cdna.yaml.
extends: [hazards/cdna]
hazards:
  kinds:
    xdl: [{all: [mfma, xdl]}]
    dgemm: [{any: dgemm}]
    small_dgemm: [{opcodes: V_MFMA_F64_4X4X4*}]
    dot: [{any: dot}]
    fma64: [{opcodes: "V_{FMA,FMAC}_F64_*"}]
    plain_valu: [{any: [valu, lds_dma], none: mfma}]
    plain_valu_but_dot: [{any: [valu, lds_dma], none: [mfma, dot]}]
    valu_or_memory: [{any: [valu, buffer, image, flat, ds, export], none: mfma}]
  wait_states:
    rules:
      exec_to_matrix:
        source: checkMAIHazards90A
        producer: {kind: plain_valu, operands: writes, register: exec}
        consumer: {kind: mfma, operands: implied, register: exec}
        needs: [{states: 4}]
      valu_to_matrix:
        source: checkMAIHazards90A
        producer: {kind: plain_valu_but_dot, operands: writes}
        consumer: {kind: mfma, operands: sources}
        needs: [{states: 2}]
      matrix_to_accumulator:
        source: checkMAIHazards90A
        producer: &matrix_result {kind: mfma, operands: results}
        consumer: {kind: mfma, operands: sources, roles: [source2]}
        needs:
          - {exact: true, producer: small_dgemm, consumer: small_dgemm, states: 4}
          - {exact: true, passes: 2, states: 2}
          - {exact: true, states: 0}
          - {producer: xdl, states: 1, plus_passes: true}
          - {consumer: xdl, states: 0}
          - {producer: small_dgemm, states: 4}
          - {producer: dgemm, states: 9}
          - {plus_passes: true}
      matrix_to_factor:
        source: checkMAIHazards90A
        producer: *matrix_result
        consumer: {kind: mfma, operands: sources, except: source2}
        needs: &result_written
          - {producer: small_dgemm, states: 6}
          - {producer: dgemm, states: 11}
          - {producer: xdl, states: 3, plus_passes: true}
          - {states: 2, plus_passes: true}
      matrix_result_read:
        source: checkMAIVALUHazards
        producer: *matrix_result
        consumer: {kind: valu_or_memory, operands: sources, files: [vector, accumulator]}
        needs:
          - {producer: small_dgemm, consumer: memory, states: 9}
          - {producer: small_dgemm, states: 6}
          - {producer: dgemm, consumer: memory, states: 18}
          - {producer: dgemm, states: 11}
          - {producer: xdl, states: 3, plus_passes: true}
          - {states: 2, plus_passes: true}
      matrix_result_overwritten:
        source: checkMAIVALUHazards
        producer: *matrix_result
        consumer: &plain_result {kind: valu_or_memory, operands: results, files: [vector, accumulator]}
        needs: *result_written
      accumulator_overwritten:
        source: checkMAIVALUHazards
        producer: {kind: xdl, operands: sources, roles: [source2]}
        consumer: *plain_result
        needs: [{passes: 2, states: 1}, {passes: 4, states: 3}, {passes: 8, states: 7}, {states: 15}]
      dot_result_read:
        source: checkMAIVALUHazards
        producer: &dot_result {kind: dot, operands: results}
        consumer: {kind: valu_or_memory, operands: sources, except: source2}
        needs: [{states: 3}]
      dot_result_accumulated:
        source: checkMAIVALUHazards
        producer: *dot_result
        consumer: {kind: valu_or_memory, operands: sources, roles: [source2]}
        needs: &unless_the_same_dot [{same_opcode: true, states: 0}, {states: 3}]
      dot_result_overwritten:
        {source: checkMAIVALUHazards, producer: *dot_result, consumer: *plain_result, needs: *unless_the_same_dot}
      dgemm_to_fma64:
        source: checkMAIVALUHazards
        producer: {kind: dgemm, operands: implied}
        consumer: {kind: fma64, operands: implied}
        needs: [{states: 2}]
