// A GEMM's inner loop with a tile of 6 by 6 MFMAs for each wave. With -DTHREADS=512 it states its launch bounds.
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef float float4v __attribute__((ext_vector_type(4)));
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
constexpr int SIDE = 6;

extern "C" __attribute__((global))
#ifdef THREADS
__launch_bounds__(THREADS)
#endif
void tile(float4v *out, int steps) {
  static __attribute__((shared)) half4 fragments[2 * SIDE * 128];
  unsigned lane = __builtin_amdgcn_workitem_id_x();
  fragments[lane] = (half4)lane;
  float4v sums[SIDE][SIDE] = {};
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    const half4 *a = fragments + (lane + step) % 128, *b = a + SIDE * 128;
    for (int row = 0; row < SIDE; row++)
      for (int column = 0; column < SIDE; column++)
        sums[row][column] =
            __builtin_amdgcn_mfma_f32_16x16x16f16(a[row * 128], b[column * 128], sums[row][column], 0, 0, 0);
  }
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < SIDE; column++)
      out[(row * SIDE + column) * 1024 + lane] = sums[row][column];
}
