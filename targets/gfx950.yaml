version: 1
name: gfx950
description: AMD CDNA 4 (MI350)
extends: [families/cdna3, scheduling/amdgpu, allocation/cdna3, hardware/gfx950, hazards/gfx950, lowering/gfx950]

occupancy:
  shared_bytes: 163840

# Operands 4 and 5 give the formats of the two factors. An 8-bit one, 0 or 1, doubles the passes.
variants:
  - {match: V_MFMA_*_16X16X128_F8F6F4*, when: &eight_bit {at_most: {operands: [4, 5], value: 1}}, timing: [mfma_8, matrix_read]}
  - {match: V_MFMA_*_32X32X64_F8F6F4*, when: *eight_bit, timing: [mfma_16, matrix_read]}

opcodes:
  - {match: V_MFMA_F64_16X16X*, timing: [dgemm_16, matrix_read]}
  - {match: V_MFMA_SCALE_*_16X16X*, timing: [mfma_4, matrix_read]}
  - {match: V_MFMA_SCALE_*_32X32X*, timing: [mfma_8, matrix_read]}
