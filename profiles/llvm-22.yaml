# How LLVM 22 schedules. `schedlab schema profile` says what each key means.
version: 1
release: 22
scheduler:
  pending_candidates: true
  pending_queue_limit: 256
  cluster_dwords: 8
  fast_cluster_threshold: 1000
  lookup_depth: 10
  fence_latency: fixed
  packed_reads_by_half: false
  debug_in_bundle_counts: true
  dual_issue_keeps_loads_apart: false
  dual_issue_checks_places: false
  access_limit_clears_all: false
  clusters_as_sets: true
  limiting_regions_by_pressure: true
  remat: in-order
  remat_combines_files: false
  stalls_precede_hazards: false
  either_file_peaks_apart: true
  groups_limit_waves: true
  accumulators_by_attribute: true
  post_ra_exclusion_persists: true
iglp:
  strategies: [small-gemm, single-wave-gemm, exp-interleave, simple-exp]
  alu_masks_reject_memory: true
  lds_dma_bit: false
  classifies_inline_asm: false
  size_counts_barrier: true
  sync_id_hash_multiplier: 37
  direction_persists: true
  greedy_cost_is_last_tried: true
  greedy_links_every_choice: true
  costly_group_ends_branch: true
  single_wave_gemm:
    counts_accumulate: true
    pairs_by_flat_loads: true
  exp_interleave:
    fmas: [V_FMA_F32_e64, V_PK_FMA_F32]
    converts: [V_CVT_F16_F32_e32, V_CVT_I32_F32_e32]
    packs: [V_PACK_B32_F16_e64]
    adds: [V_ADD_F32_e32]
    rescaling_successors: 7
    rescaling_readers: 8
