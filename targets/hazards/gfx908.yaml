# CDNA 1: matrix instructions work on AGPRs alone. Sources as in cdna.yaml.
extends: [hazards/cdna]
hazards:
  kinds:
    acc_read: [{opcodes: V_ACCVGPR_READ_B32*}]
    acc_write: [{opcodes: V_ACCVGPR_WRITE_B32*}]
    acc_move: [{opcodes: "V_ACCVGPR_{READ,WRITE}_B32*"}]
    acc_writer: [{any: mfma}, {opcodes: V_ACCVGPR_WRITE_B32*}]
    plain_valu: [{any: [valu, lds_dma], none: mfma, except: [V_ACCVGPR_*]}]
    barrier: [{opcodes: S_BARRIER}]
  wait_states:
    rules:
      exec_to_matrix:
        source: checkMAIHazards908
        producer: {kind: valu_or_asm, operands: writes, register: exec}
        consumer: {kind: acc_writer, operands: implied, register: exec}
        needs: [{states: 4}]
      valu_to_matrix:
        source: checkMAIHazards908
        producer: {kind: valu_or_asm, operands: writes, files: [vector]}
        consumer: {kind: acc_writer, operands: sources, files: [vector]}
        needs: [{states: 2}]
      matrix_to_factor:
        source: checkMAIHazards908
        producer: &matrix_result {kind: mfma, operands: results}
        consumer: &factor {kind: mfma, operands: sources, except: source2, files: [accumulator]}
        skips_exact: true
        needs: [{states: 4}]
      matrix_to_accumulator:
        source: checkMAIHazards908
        producer: *matrix_result
        consumer: &accumulator {kind: mfma, operands: sources, roles: [source2], files: [accumulator]}
        skips_exact: true
        needs: [{states: 2}]
      matrix_to_acc_read:
        source: checkMAIHazards908
        producer: *matrix_result
        consumer: &acc_read {kind: acc_read, operands: sources, files: [accumulator]}
        slowest_passes: true
        needs: [{passes: 2, states: 4}, {passes: 8, states: 10}, {states: 18}]
      matrix_to_acc_write:
        source: checkMAIHazards908
        producer: *matrix_result
        consumer: &acc_write {kind: acc_write, operands: results}
        slowest_passes: true
        needs: [{passes: 2, states: 1}, {passes: 8, states: 7}, {states: 15}]
      accumulator_overwritten:
        source: checkMAIHazards908
        producer: *accumulator
        consumer: *acc_write
        slowest_passes: true
        needs: [{passes: 2, states: 0}, {passes: 8, states: 5}, {states: 13}]
      acc_write_to_factor:
        {source: checkMAIHazards908, producer: *acc_write, consumer: *factor, needs: [{states: 3}]}
      acc_write_to_accumulator:
        {source: checkMAIHazards908, producer: *acc_write, consumer: *accumulator, needs: [{states: 1}]}
      acc_write_to_acc_read:
        {source: checkMAIHazards908, producer: *acc_write, consumer: *acc_read, needs: [{states: 3}]}
      acc_write_twice:
        {source: checkMAIHazards908, producer: *acc_write, consumer: *acc_write, needs: [{states: 3}]}
      acc_read_to_memory:
        source: checkMAILdStHazards
        producer: {kind: acc_read, operands: writes, files: [vector]}
        consumer: &memory_source {kind: memory, operands: sources, files: [vector]}
        needs: [{states: 2}]
      valu_to_memory:
        source: checkMAILdStHazards
        producer: {kind: plain_valu, operands: writes, files: [vector]}
        consumer: *memory_source
        behind: acc_move
        needs: [{states: 2}]
  counters:
    vmcnt: {drained_before: [return, invalidate, barrier]}
    lgkmcnt: {drained_before: [return, barrier]}
