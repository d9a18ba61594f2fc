# hardware/cdna.yaml says what the sources are.
extends: [hardware/gfx942]
hardware:
  note: a model of one compute unit, without caches; held to thread traces of an MI350X
  units:
    matrix: {source: "LLVM 22, SISchedule.td, with which the traces agree"}
    lds: {delay: 10, source: "the way back to a pair of SIMDs; measured (gluon; the latency in traces)"}
  rules:
    trans: {interval: 2, source: measured (traces)}
    lds_2: {interval: 1}
    lds_3: {interval: 2}
    lds_4: {interval: 2}
    two_cycles:
      {class: [valu], opcodes: ["V_PERMLANE*_SWAP*", "V_CVT_PK_FP8_F32*"], unit: valu, interval: 2, source: measured (traces)}
  issue:
    # The scales are loaded by an instruction of their own, which is part of the encoding.
    scaled_matrix: {of: {class: [matrix], opcodes: "V_MFMA_SCALE_*"}, prefix: 1, source: measured (traces)}
  distances:
    matrix_to_packed: {cycles: 3, source: measured (traces)}
    # A matrix instruction with wide factors keeps the register file's ports for longer.
    wide_matrix_operands:
      from:
        class: [matrix]
        opcodes: ["V_MFMA_F32_{16X16X32,32X32X16}_{F16,BF16}*", "V_MFMA_I32_{16X16X64,32X32X32}_I8*", "*F8F6F4*"]
      to: {class: [valu, trans, copy, ds_read, ds_write, vmem_read, vmem_write]}
      cycles: 2
      whole_simd: true
      source: measured for bf16, fp8 and fp4 (traces), derived for factors of the same size
    # These passes mean a factor of 8-bit elements.
    widest_matrix_operands:
      from: {class: [matrix], opcodes: "*16X16X128_F8F6F4*", interval: 8}
      to: &vector {class: [valu, trans, copy]}
      cycles: 3
      whole_simd: true
      source: measured (traces)
    widest_matrix_operands_32:
      from: {class: [matrix], opcodes: "*32X32X64_F8F6F4*", interval: 16}
      to: *vector
      cycles: 3
      whole_simd: true
      source: derived from the other shape
