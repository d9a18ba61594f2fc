// A GEMM loop that reads the next step's fragments from LDS at the end of each step. It needs over 256 registers, so
// the pre-RA scheduler reverts any order that needs one more than the written one.
typedef _Float16 h4 __attribute__((ext_vector_type(4)));
typedef _Float16 h8 __attribute__((ext_vector_type(8)));
typedef float f16v __attribute__((ext_vector_type(16)));
#define UNROLL _Pragma("unroll")

constexpr int ROWS = 4, COLUMNS = 2, DEPTH = 4, LOADS = 12;

static __attribute__((device, always_inline)) void lds_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256)))
void fragments_ahead(const h8 *in, f16v *out, unsigned stride, unsigned pitch, unsigned steps) {
  __attribute__((shared)) h8 tile[LOADS * 256];
  unsigned t = __builtin_amdgcn_workitem_id_x(), at = t;
  h8 staged[LOADS], fragments[DEPTH][ROWS + COLUMNS] = {};
  f16v sums[ROWS][COLUMNS] = {};
  UNROLL for (int i = 0; i < LOADS; i++) staged[i] = in[i * 256 + t];
  _Pragma("nounroll") do {
    at += stride;
    lds_barrier();
    UNROLL for (int i = 0; i < LOADS; i++) tile[i * 256 + t] = staged[i];
    UNROLL for (int i = 0; i < LOADS; i++) staged[i] = in[at + i * pitch];
    UNROLL for (int k = 0; k < DEPTH; k++)
      UNROLL for (int m = 0; m < ROWS; m++)
        UNROLL for (int n = 0; n < COLUMNS; n++) {
          h8 a = fragments[k][m], b = fragments[k][ROWS + n];
          sums[m][n] = __builtin_amdgcn_mfma_f32_32x32x8f16(a.lo, b.lo, sums[m][n], 0, 0, 0);
          sums[m][n] = __builtin_amdgcn_mfma_f32_32x32x8f16(a.hi, b.hi, sums[m][n], 0, 0, 0);
        }
    lds_barrier();
    UNROLL for (int k = 0; k < DEPTH; k++)
      UNROLL for (int i = 0; i < ROWS + COLUMNS; i++) fragments[k][i] = tile[(k * (ROWS + COLUMNS) + i) * 64 + t % 64];
    __builtin_amdgcn_sched_barrier(0);
  } while (--steps);
  UNROLL for (int m = 0; m < ROWS; m++)
    UNROLL for (int n = 0; n < COLUMNS; n++) out[(m * COLUMNS + n) * 256 + t] = sums[m][n];
}
