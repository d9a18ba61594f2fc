// Short kernels with an instruction of every class, one for each use of a directive. Any AMD processor.
//   MASKS  1: a sched_barrier with each mask; 0: sched_group_barrier with masks, sizes and sync ids
typedef float f4 __attribute__((ext_vector_type(4)));
typedef float f8 __attribute__((ext_vector_type(8)));
typedef _Float16 h8 __attribute__((ext_vector_type(8)));
typedef _Float16 h16 __attribute__((ext_vector_type(16)));
#define GLOBAL __attribute__((address_space(1)))
#define LDS __attribute__((address_space(3)))
#define GROUP __builtin_amdgcn_sched_group_barrier

#if defined(__GFX12__)
typedef f8 Tile;
#define MATRIX(x, sum) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(__builtin_bit_cast(h8, sum.lo), __builtin_bit_cast(h8, sum.hi), sum)
#elif defined(__GFX11__)
typedef f8 Tile;
#define MATRIX(x, sum) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(__builtin_bit_cast(h16, sum), __builtin_bit_cast(h16, sum), sum)
#else
typedef f4 Tile;
#define MATRIX(x, sum) __builtin_amdgcn_mfma_f32_16x16x4f32(x, x, sum, 0, 0, 0)
#endif

#define STEP(i)                                                                          \
  sum = MATRIX(x, sum);                                                                  \
  lds_out[t + 4096 * i] = __builtin_amdgcn_exp2f(x * (i + 3));                           \
  out[t + 256 * i] = in[t + 256 * i] * lds_in[t + 4099 * i] + (float)(n << (i + 1));

#define KERNEL(name, between, after)                                                     \
  extern "C" __attribute__((amdgpu_kernel, amdgpu_flat_work_group_size(256, 256))) void  \
  name(const GLOBAL float *__restrict in, GLOBAL float *__restrict out, GLOBAL Tile *__restrict tile, \
       const LDS float *__restrict lds_in, LDS float *__restrict lds_out, int n) {       \
    unsigned long t = __builtin_amdgcn_workitem_id_x();                                  \
    float x = t;                                                                         \
    Tile sum = tile[t];                                                                  \
    STEP(0) between; STEP(1) after;                                                      \
    tile[t] = sum;                                                                       \
  }

#if MASKS
#define BARRIER(mask) KERNEL(mask_##mask, __builtin_amdgcn_sched_barrier(mask), )
BARRIER(0x0) BARRIER(0x1) BARRIER(0x2) BARRIER(0x4) BARRIER(0x8) BARRIER(0x10) BARRIER(0x20) BARRIER(0x40)
BARRIER(0x80) BARRIER(0x100) BARRIER(0x200) BARRIER(0x400) BARRIER(0x126) BARRIER(0x407)
#else
// Three pipelines that cannot all be met, so that the order in which they are solved shows.
#define CONFLICT(a, b, c)                                                                \
  (GROUP(0x8, 2, a), GROUP(0x100, 2, a), GROUP(0x100, 2, b), GROUP(0x400, 2, b), GROUP(0x400, 2, c), GROUP(0x8, 2, c))
KERNEL(one_sync_id, , CONFLICT(0, 0, 0))
KERNEL(sync_ids_012, , CONFLICT(0, 1, 2))
KERNEL(sync_ids_120, , CONFLICT(1, 2, 0))
KERNEL(sync_ids_201, , CONFLICT(2, 0, 1))
KERNEL(sync_ids_sparse, , CONFLICT(70, 5, 33))
KERNEL(wide_masks, , (GROUP(0x80, 2, 0), GROUP(0x1, 5, 0), GROUP(0x10, 2, 0), GROUP(0x408, 2, 0), GROUP(0x4, 2, 0)))
KERNEL(stores, , (GROUP(0x40, 1, 0), GROUP(0x200, 1, 0), GROUP(0x2, 3, 0), GROUP(0x20, 1, 0), GROUP(0x8, 1, 0)))
KERNEL(odd_sizes, , (GROUP(0x100, -1, 0), GROUP(0x8, -2, 0), GROUP(0x400, 0, 0), GROUP(0x100, 100, 0)))
KERNEL(groups_midway, (GROUP(0x8, 2, 0), GROUP(0x100, 2, 0)), (GROUP(0x400, 2, 0), GROUP(0x20, 1, 0)))
#endif
