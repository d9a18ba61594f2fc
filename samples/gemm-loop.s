	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 6
	.text
	.globl	gemm_loop                       ; -- Begin function gemm_loop
	.p2align	8
	.type	gemm_loop,@function
gemm_loop:                              ; @gemm_loop
; %bb.0:                                ; %entry
	s_load_dword s2, s[4:5], 0x0
	s_load_dwordx2 s[0:1], s[4:5], 0x8
	s_load_dword s6, s[4:5], 0x10
	v_and_b32_e32 v0, 0x3ff, v0
	v_mov_b32_e32 v3, 0
	v_lshlrev_b32_e32 v2, 4, v0
	v_xor_b32_e32 v4, 17, v0
	s_waitcnt lgkmcnt(0)
	v_add_u32_e32 v1, s2, v2
	v_lshl_add_u32 v4, v4, 4, s2
	v_lshl_add_u64 v[2:3], s[0:1], 0, v[2:3]
	s_mov_b64 s[2:3], 0x800
	v_lshl_add_u64 v[2:3], v[2:3], 0, s[2:3]
	s_mov_b32 s4, 0
	v_accvgpr_write_b32 a0, 0
	v_accvgpr_write_b32 a1, 0
	v_accvgpr_write_b32 a2, 0
	v_accvgpr_write_b32 a3, 0
	v_accvgpr_write_b32 a4, 0
	v_accvgpr_write_b32 a5, 0
	v_accvgpr_write_b32 a6, 0
	v_accvgpr_write_b32 a7, 0
	v_accvgpr_write_b32 a8, 0
	v_accvgpr_write_b32 a9, 0
	v_accvgpr_write_b32 a10, 0
	v_accvgpr_write_b32 a11, 0
	v_accvgpr_write_b32 a28, 0
	v_accvgpr_write_b32 a29, 0
	v_accvgpr_write_b32 a30, 0
	v_accvgpr_write_b32 a31, 0
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v9, 0
	v_mov_b32_e32 v14, 0
	v_mov_b32_e32 v15, 0
	v_mov_b32_e32 v16, 0
	v_mov_b32_e32 v17, 0
	v_mov_b32_e32 v10, 0
	v_mov_b32_e32 v11, 0
	v_mov_b32_e32 v12, 0
	v_mov_b32_e32 v13, 0
	v_mov_b32_e32 v18, 0
	v_mov_b32_e32 v19, 0
	v_mov_b32_e32 v20, 0
	v_mov_b32_e32 v21, 0
	s_mov_b64 s[2:3], 0x2000
.LBB0_1:                                ; %loop
                                        ; =>This Inner Loop Header: Depth=1
	s_barrier
	s_waitcnt vmcnt(1)
	ds_write_b128 v1, v[18:21]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x4_f32 a[12:15], v14, v14, a[28:31]
	global_load_dwordx4 v[18:21], v[2:3], off offset:-2048
	; sched_group_barrier mask(0x00000200) size(1) SyncID(0)
	; sched_group_barrier mask(0x00000008) size(1) SyncID(0)
	; sched_group_barrier mask(0x00000020) size(1) SyncID(0)
	s_waitcnt lgkmcnt(1)
	v_mfma_f32_16x16x4_f32 a[8:11], v14, v6, a[8:11]
	v_mfma_f32_16x16x4_f32 a[4:7], v6, v14, a[4:7]
	v_mfma_f32_16x16x4_f32 a[0:3], v6, v6, a[0:3]
	v_mfma_f32_16x16x4_f32 a[12:15], v15, v15, a[12:15]
	v_mfma_f32_16x16x4_f32 a[8:11], v15, v7, a[8:11]
	v_mfma_f32_16x16x4_f32 a[4:7], v7, v15, a[4:7]
	s_waitcnt vmcnt(1)
	ds_write_b128 v1, v[10:13] offset:4096
	; sched_group_barrier mask(0x00000008) size(6) SyncID(0)
	; sched_group_barrier mask(0x00000200) size(1) SyncID(0)
	v_mfma_f32_16x16x4_f32 a[0:3], v7, v7, a[0:3]
	global_load_dwordx4 v[10:13], v[2:3], off
	s_waitcnt lgkmcnt(0)
	s_barrier
	; sched_group_barrier mask(0x00000008) size(1) SyncID(0)
	; sched_group_barrier mask(0x00000020) size(1) SyncID(0)
	v_mfma_f32_16x16x4_f32 a[12:15], v16, v16, a[12:15]
	v_mfma_f32_16x16x4_f32 a[8:11], v16, v8, a[8:11]
	v_mfma_f32_16x16x4_f32 a[4:7], v8, v16, a[4:7]
	v_mfma_f32_16x16x4_f32 a[0:3], v8, v8, a[0:3]
	v_mfma_f32_16x16x4_f32 a[24:27], v17, v17, a[12:15]
	v_mfma_f32_16x16x4_f32 a[20:23], v17, v9, a[8:11]
	; sched_group_barrier mask(0x00000008) size(6) SyncID(0)
	v_mfma_f32_16x16x4_f32 a[16:19], v9, v17, a[4:7]
	ds_read_b128 v[14:17], v4
	; sched_group_barrier mask(0x00000100) size(1) SyncID(0)
	; sched_group_barrier mask(0x00000008) size(1) SyncID(0)
	v_mfma_f32_16x16x4_f32 a[12:15], v9, v9, a[0:3]
	ds_read_b128 v[6:9], v4 offset:4096
	; sched_group_barrier mask(0x00000100) size(1) SyncID(0)
	; sched_group_barrier mask(0x00000008) size(1) SyncID(0)
	; sched_barrier mask(0x00000000)
	s_add_i32 s4, s4, 1
	v_lshl_add_u64 v[2:3], v[2:3], 0, s[2:3]
	s_cmp_lt_i32 s4, s6
	s_nop 5
	v_accvgpr_mov_b32 a0, a12
	v_accvgpr_mov_b32 a1, a13
	v_accvgpr_mov_b32 a2, a14
	v_accvgpr_mov_b32 a3, a15
	v_accvgpr_mov_b32 a4, a16
	v_accvgpr_mov_b32 a5, a17
	v_accvgpr_mov_b32 a6, a18
	v_accvgpr_mov_b32 a7, a19
	v_accvgpr_mov_b32 a8, a20
	v_accvgpr_mov_b32 a9, a21
	v_accvgpr_mov_b32 a10, a22
	v_accvgpr_mov_b32 a11, a23
	v_accvgpr_mov_b32 a28, a24
	v_accvgpr_mov_b32 a29, a25
	v_accvgpr_mov_b32 a30, a26
	v_accvgpr_mov_b32 a31, a27
	s_cbranch_scc1 .LBB0_1
; %bb.2:                                ; %exit
	v_lshlrev_b32_e32 v0, 4, v0
	v_mov_b32_e32 v1, 0
	v_lshl_add_u64 v[2:3], s[0:1], 0, v[0:1]
	global_store_dwordx4 v0, a[24:27], s[0:1]
	v_add_co_u32_e32 v0, vcc, 0x1000, v2
	s_nop 1
	v_addc_co_u32_e32 v1, vcc, 0, v3, vcc
	global_store_dwordx4 v[0:1], a[20:23], off
	v_add_co_u32_e32 v0, vcc, 0x2000, v2
	s_nop 1
	v_addc_co_u32_e32 v1, vcc, 0, v3, vcc
	global_store_dwordx4 v[0:1], a[16:19], off
	v_add_co_u32_e32 v0, vcc, 0x3000, v2
	s_nop 1
	v_addc_co_u32_e32 v1, vcc, 0, v3, vcc
	global_store_dwordx4 v[0:1], a[12:15], off
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel gemm_loop
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 280
		.amdhsa_user_sgpr_count 8
		.amdhsa_user_sgpr_dispatch_ptr 1
		.amdhsa_user_sgpr_queue_ptr 1
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 1
		.amdhsa_user_sgpr_kernarg_preload_length 0
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 1
		.amdhsa_system_sgpr_workgroup_id_z 1
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 2
		.amdhsa_next_free_vgpr 56
		.amdhsa_next_free_sgpr 7
		.amdhsa_accum_offset 24
		.amdhsa_reserve_vcc 1
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
	.end_amdhsa_kernel
	.text
.Lfunc_end0:
	.size	gemm_loop, .Lfunc_end0-gemm_loop
                                        ; -- End function
	.set gemm_loop.num_vgpr, 22
	.set gemm_loop.num_agpr, 32
	.set gemm_loop.numbered_sgpr, 7
	.set gemm_loop.num_named_barrier, 0
	.set gemm_loop.private_seg_size, 0
	.set gemm_loop.uses_vcc, 1
	.set gemm_loop.uses_flat_scratch, 0
	.set gemm_loop.has_dyn_sized_stack, 0
	.set gemm_loop.has_recursion, 0
	.set gemm_loop.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
; Kernel info:
; codeLenInByte = 680
; TotalNumSgprs: 13
; NumVgprs: 22
; NumAgprs: 32
; TotalNumVgprs: 56
; ScratchSize: 0
; MemoryBound: 0
; FloatMode: 240
; IeeeMode: 1
; LDSByteSize: 0 bytes/workgroup (compile time only)
; SGPRBlocks: 1
; VGPRBlocks: 6
; NumSGPRsForWavesPerEU: 13
; NumVGPRsForWavesPerEU: 56
; AccumOffset: 24
; Occupancy: 8
; WaveLimiterHint : 1
; COMPUTE_PGM_RSRC2:SCRATCH_EN: 0
; COMPUTE_PGM_RSRC2:USER_SGPR: 8
; COMPUTE_PGM_RSRC2:TRAP_HANDLER: 0
; COMPUTE_PGM_RSRC2:TGID_X_EN: 1
; COMPUTE_PGM_RSRC2:TGID_Y_EN: 1
; COMPUTE_PGM_RSRC2:TGID_Z_EN: 1
; COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT: 2
; COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET: 5
; COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT: 0
	.text
	.p2alignl 6, 3212836864
	.fill 256, 4, 3212836864
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 0
	.set amdgpu.max_num_agpr, 0
	.set amdgpu.max_num_sgpr, 0
	.set amdgpu.max_num_named_barrier, 0
	.text
	.section	".note.GNU-stack","",@progbits
	.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     32
    .args:
      - .address_space:  local
        .name:           lds
        .offset:         0
        .pointee_align:  1
        .size:           4
        .value_kind:     dynamic_shared_pointer
      - .address_space:  global
        .name:           mem
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .name:           n
        .offset:         16
        .size:           4
        .value_kind:     by_value
      - .offset:         24
        .size:           4
        .value_kind:     hidden_block_count_x
      - .offset:         28
        .size:           4
        .value_kind:     hidden_block_count_y
      - .offset:         32
        .size:           4
        .value_kind:     hidden_block_count_z
      - .offset:         36
        .size:           2
        .value_kind:     hidden_group_size_x
      - .offset:         38
        .size:           2
        .value_kind:     hidden_group_size_y
      - .offset:         40
        .size:           2
        .value_kind:     hidden_group_size_z
      - .offset:         42
        .size:           2
        .value_kind:     hidden_remainder_x
      - .offset:         44
        .size:           2
        .value_kind:     hidden_remainder_y
      - .offset:         46
        .size:           2
        .value_kind:     hidden_remainder_z
      - .offset:         64
        .size:           8
        .value_kind:     hidden_global_offset_x
      - .offset:         72
        .size:           8
        .value_kind:     hidden_global_offset_y
      - .offset:         80
        .size:           8
        .value_kind:     hidden_global_offset_z
      - .offset:         88
        .size:           2
        .value_kind:     hidden_grid_dims
      - .offset:         104
        .size:           8
        .value_kind:     hidden_hostcall_buffer
      - .offset:         112
        .size:           8
        .value_kind:     hidden_multigrid_sync_arg
      - .offset:         120
        .size:           8
        .value_kind:     hidden_heap_v1
      - .offset:         128
        .size:           8
        .value_kind:     hidden_default_queue
      - .offset:         136
        .size:           8
        .value_kind:     hidden_completion_action
      - .offset:         144
        .size:           4
        .value_kind:     hidden_dynamic_lds_size
      - .offset:         224
        .size:           8
        .value_kind:     hidden_queue_ptr
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 280
    .max_flat_workgroup_size: 1024
    .name:           gemm_loop
    .private_segment_fixed_size: 0
    .sgpr_count:     13
    .sgpr_spill_count: 0
    .symbol:         gemm_loop.kd
    .uses_dynamic_stack: false
    .vgpr_count:     56
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
