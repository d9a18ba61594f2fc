// A loop whose pipeline asks for the LDS read of the next step to go before the LDS write of this one.
// LLVM cannot tell that the two halves of `tile` never overlap. With -DSPLIT they are two arrays.
typedef float float4v __attribute__((ext_vector_type(4)));
#define SHARED static __attribute__((shared))

extern "C" __attribute__((global)) void prefetch(float4v *out, const float4v *in, int steps, int half) {
#ifdef SPLIT
  SHARED float4v front[256], back[256];
#else
  SHARED float4v tile[512];
  float4v *front = tile + half, *back = tile + (half ^ 256);
#endif
  unsigned lane = __builtin_amdgcn_workitem_id_x() % 256;
  float4v sum = 0, fragment = in[lane];
  front[lane] = fragment;
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    back[(lane + step) % 256] = sum;
    fragment = front[(lane ^ step) % 256];
    sum = __builtin_amdgcn_mfma_f32_16x16x4f32(fragment.x, fragment.y, sum, 0, 0, 0);
    sum = __builtin_amdgcn_mfma_f32_16x16x4f32(fragment.z, fragment.w, sum, 0, 0, 0);
    __builtin_amdgcn_sched_group_barrier(0x100, 1, 0); // LDS read
    __builtin_amdgcn_sched_group_barrier(0x200, 1, 0); // LDS write
    __builtin_amdgcn_sched_group_barrier(0x008, 2, 0); // MFMA
  }
  out[lane] = sum + back[lane ^ 1];
}
