# CDNA 4: most matrix results take one state longer. Sources as in cdna.yaml.
extends: [hazards/gfx942]
hazards:
  kinds:
    lane_swap: [{opcodes: V_PERMLANE*}]
    compare: [{opcodes: V_CMP*}]
  wait_states:
    rules:
      matrix_to_accumulator:
        needs:
          - {exact: true, producer: small_dgemm, consumer: small_dgemm, states: 4}
          - {exact: true, passes: 2, states: 2}
          - {exact: true, states: 0}
          - {producer: xdl, consumer: xdl, states: 2, plus_passes: true}
          - {producer: xdl, passes: 2, states: 3}
          - {producer: xdl, states: 2, plus_passes: true}
          - {consumer: xdl, states: 0}
          - {producer: small_dgemm, states: 4}
          - {producer: dgemm, states: 17}
          - {plus_passes: true}
      matrix_to_factor:
        needs:
          - {producer: small_dgemm, states: 6}
          - {producer: dgemm, states: 19}
          - &two_passes {producer: xdl, passes: 2, states: 5}
          - &xdl {producer: xdl, states: 4, plus_passes: true}
          - &others {states: 2, plus_passes: true}
      matrix_result_read:
        needs:
          - {producer: small_dgemm, consumer: memory, states: 9}
          - {producer: small_dgemm, states: 6}
          - {producer: dgemm, consumer: memory, states: 18}
          - {producer: dgemm, states: 19}
          - *two_passes
          - *xdl
          - *others
      matrix_result_overwritten:
        needs: [{producer: small_dgemm, states: 6}, {producer: dgemm, states: 11}, *two_passes, *xdl, *others]
      lane_swap_source:
        source: checkPermlaneHazards
        producer: {kind: valu, operands: writes, files: [vector]}
        consumer: {kind: lane_swap, operands: sources, files: [vector]}
        unscheduled: true
        needs: [{states: 2}]
      lane_swap_exec:
        source: checkPermlaneHazards
        producer: {kind: compare, operands: writes, register: exec}
        consumer: {kind: lane_swap, operands: implied, register: exec}
        unscheduled: true
        needs: [{states: 4}]
