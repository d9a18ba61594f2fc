# What RDNA 4 renamed in its turn.
extends: [assembly/rdna]
assembly:
  spellings:
    scalar_carry:
      match: ["s_{add,sub,addk}_co_*32", "s_{add,sub}_nc_u64"]
      replace:
        {s_add_co_ci_: s_addc_, s_sub_co_ci_: s_subb_, s_add_nc_u64: s_add_u64, s_sub_nc_u64: s_sub_u64,
         s_add_co_: s_add_, s_sub_co_: s_sub_, s_addk_co_: s_addk_}
    multiply_add: {match: "v_mad_co_[iu]64_*", replace: {v_mad_co_: v_mad_}}
    numbers: {match: "[sv]_*{min,max}{,3}_num_f*", replace: {_num_f: _f}}
    dependences: {match: s_wait_alu, replace: {s_wait_alu: s_waitcnt_depctr}}
    export: {match: export, means: exp}
  forms:
    barrier: {match: s_barrier_signal*, suffix: _IMM}
