# What gfx1250 renames and adds.
extends: [assembly/gfx1201]
assembly:
  spellings:
    program_counter:
      match: "s_{get,set,swap}_pc_i64"
      replace: {s_get_pc_i64: s_getpc_b64, s_set_pc_i64: s_setpc_b64, s_swap_pc_i64: s_swappc_b64}
    call: {match: s_call_i64, replace: {_i64: _b64}}
    wakeup: {match: s_wakeup_barrier, replace: {$: _m0}, alias: true}
    wide_sums: {match: "v_{add,sub}_nc_u64*", replace: {_nc_u64: _u64}}
    # These keep their widths in bits.
    widths: {match: "{global,flat,scratch,buffer,s,s_buffer}_{load,store}_{[bui]*,d16*,addtid*,tr_*}"}
  forms:
    cluster_load: {match: cluster_load_*, operands: [result, address, scalar_address], reads: exec}
    transfer_to_lds: {match: "*_load_async_to_lds_*", operands: [data, address, scalar_address]}
    transfer_from_lds: {match: global_store_async_from_lds_*, operands: [address, data, scalar_address]}
    cluster_base: {match: cluster_load_*, has: [scalar_address], suffix: _SADDR}
    flat_base: {match: flat_*, has: [scalar_address], suffix: _SADDR}
    tensor: {match: tensor_*, operands: [], reads: exec}
    prefetch_to_cache: {match: "{global,flat}_prefetch_*", operands: [address, scalar_address]}
