# What LLVM 21 lacks of LLVM 22. Checked against llc 21.1.8.
version: 1
extends: llvm-22
release: 21
unknown_processors: [gfx1250]
scheduler:
  pending_candidates: false
  fence_latency: none
  limiting_regions_by_pressure: false
  either_file_peaks_apart: false
  remat_combines_files: true
iglp:
  alu_masks_reject_memory: false
targets:
  scheduling/amdgpu:
    scheduling: {post_ra_direction_attribute: null}
