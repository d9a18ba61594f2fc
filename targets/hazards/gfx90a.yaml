# CDNA 2. Sources as in cdna.yaml.
extends: [hazards/cdna2]
hazards:
  kinds:
    xdl: [{any: mfma, none: dgemm}]
  wait_states:
    rules:
      valu_to_memory:
        source: checkMAIVALUHazards
        producer: {kind: valu, operands: writes, files: [vector, accumulator]}
        consumer: {kind: memory, operands: sources, files: [vector, accumulator]}
        behind: dgemm
        needs: [{states: 2}]
      matrix_to_accumulator:
        needs:
          - {producer: dgemm, consumer: xdl, states: 0}
          - {exact: true, producer: small_dgemm, consumer: small_dgemm, states: 4}
          - {exact: true, states: 0}
          - {producer: small_dgemm, states: 4}
          - {producer: dgemm, states: 9}
          - {consumer: dgemm, states: 1, plus_passes: true}
          - {plus_passes: true}
  fences:
    system:
      release: [{opcode: BUFFER_WBL2, immediates: [17], reads: exec}]
      acquire: [{opcode: BUFFER_INVL2, reads: exec}, {opcode: BUFFER_WBINVL1_VOL, reads: exec}]
