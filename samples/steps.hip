// Each step loads two fragments from LDS, and multiplies them.
typedef float float16 __attribute__((ext_vector_type(16)));
typedef _Float16 half4 __attribute__((ext_vector_type(4)));

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void steps(float16* out, const half4* in) {
  __attribute__((shared)) half4 tile[4096];
  int lane = __builtin_amdgcn_workitem_id_x();
  tile[lane] = in[lane];
  __builtin_amdgcn_s_barrier();
  float16 sums = {};
#pragma unroll 4
  for (int step = 0; step < 1024; step++) {
    half4 a = tile[(lane + step * 64) % 4096], b = tile[(lane + step * 67) % 4096];
    __builtin_amdgcn_sched_barrier(0);
    sums = __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, sums, 0, 0, 0);
  }
  out[lane] = sums;
}
