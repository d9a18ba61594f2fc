// One kernel for each cause of a slow loop. With -DCURED, each has the cure that `diagnose` gives for it.
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef float float4v __attribute__((ext_vector_type(4)));
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void
#define LDS __attribute__((address_space(3)))
#define LANE __builtin_amdgcn_workitem_id_x()
#ifdef CURED
#define RESTRICT __restrict__
#else
#define RESTRICT
#endif

// Each load follows a store that may alias it.
KERNEL stores_between(float *RESTRICT out, const float *RESTRICT in, int steps) {
#pragma nounroll
  for (int step = 0; step < steps; step++)
    for (int part = 0; part < 4; part++)
      out[(step * 4 + part) * 256 + LANE] = 2 * in[(step * 4 + part) * 256 + LANE];
}

// A sched_barrier keeps each load with its LDS write.
KERNEL __attribute__((amdgpu_waves_per_eu(1, 1))) staging(float4v *__restrict__ out, const float4v *__restrict__ in, int steps) {
  static __attribute__((shared)) float4v tile[4 * 256];
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    float4v parts[4];
    for (int part = 0; part < 4; part++) {
      parts[part] = in[(step * 4 + part) * 256 + LANE];
#ifndef CURED
      tile[part * 256 + LANE] = parts[part];
      __builtin_amdgcn_sched_barrier(0);
#endif
    }
#ifdef CURED
    __builtin_amdgcn_sched_barrier(0);
    for (int part = 0; part < 4; part++)
      tile[part * 256 + LANE] = parts[part];
#endif
    __builtin_amdgcn_s_barrier();
  }
  out[LANE] = tile[LANE ^ 1];
}

// Each masked store waits for the row again.
KERNEL masked_stores(int *out, const int *rows, int steps, int limit) {
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    int row = rows[step + LANE];
#ifdef CURED
    asm volatile("" ::"v"(row));
#endif
    for (int part = 0; part < 3; part++)
      if (int column = LANE + 256 * part; column < limit)
        out[row ^ column] = step;
  }
}

// Each load needs the one before, so nothing is to be gained.
KERNEL chase(int *__restrict__ out, const int *__restrict__ next, int steps) {
  int at = LANE;
#pragma nounroll
  for (int step = 0; step < steps; step++)
    at = next[next[next[at]]];
  out[LANE] = at;
}

// The transfer fills one half of the tile while the other is read.
__attribute__((device, always_inline)) inline float4v step_once(LDS char *RESTRICT fill, LDS const half4 *RESTRICT read,
                                                                 const char *source, float4v sum) {
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_global_load_lds((__attribute__((address_space(1))) void *)source, fill, 16, 0, 0);
  __builtin_amdgcn_s_waitcnt(0xf71); // vmcnt(1)
  typedef __fp16 fragment __attribute__((vector_size(8)));
  half4 a = (half4)__builtin_amdgcn_ds_read_tr16_b64_v4f16((LDS fragment *)read);
  half4 b = (half4)__builtin_amdgcn_ds_read_tr16_b64_v4f16((LDS fragment *)read + 256);
  return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sum, 0, 0, 0);
}

KERNEL double_buffer(float4v *out, const char *in, int steps) {
  static __attribute__((shared)) char tile[2 * 32768];
  float4v sum = 0;
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    LDS char *fill = (LDS char *)tile + (~step & 1) * 32768, *read = (LDS char *)tile + (step & 1) * 32768;
    sum = step_once(fill, (LDS half4 *)read + LANE, in + step * 4096 + LANE * 16, sum);
  }
  out[LANE] = sum;
}
