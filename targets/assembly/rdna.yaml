# RDNA 3 renamed many instructions, and LLVM's opcodes keep the old names.
extends: [assembly/amdgpu]
assembly:
  dual: {separator: "::", prefix: V_DUAL_, joint: _X_}
  spellings:
    lds_pairs: {match: "ds_*_2addr_*", replace: {_2addr_stride64_: 2st64_, _2addr_: 2_}}
    lds: {match: "ds_{load,store}*", replace: {ds_storexchg: ds_wrxchg, ds_load: ds_read, ds_store: ds_write}}
    widths:
      match: "{global,flat,scratch,buffer,s,s_buffer}_{load,store}_*"
      replace:
        {_d16_hi_b16$: _short_d16_hi$, _d16_hi_b8$: _byte_d16_hi$, _d16_hi_u8$: _ubyte_d16_hi$, _d16_hi_i8$: _sbyte_d16_hi$,
         _d16_b16$: _short_d16$, _d16_u8$: _ubyte_d16$, _d16_i8$: _sbyte_d16$,
         _b32$: _dword$, _b64$: _dwordx2$, _b96$: _dwordx3$, _b128$: _dwordx4$, _b256$: _dwordx8$, _b512$: _dwordx16$,
         _u8$: _ubyte$, _i8$: _sbyte$, _u16$: _ushort$, _i16$: _sshort$, _b8$: _byte$, _b16$: _short$}
    carry_in:
      match: "v_*_co_ci_u32*"
      replace: {v_add_co_ci_: v_addc_, v_sub_co_ci_: v_subb_, v_subrev_co_ci_: v_subbrev_}
    no_carry: {match: "v_{add,sub,subrev}_nc_[iu]{16,32}*", replace: {add_nc_: add_, sub_nc_: sub_, subrev_nc_: subrev_}}
    negated: {match: "s_*_not?_*", replace: {and_not1_: andn2_, or_not1_: orn2_, and_not0_: andn1_, or_not0_: orn1_}}
    prefetch: {match: s_set_inst_prefetch_distance, replace: {s_set_inst_prefetch_distance: s_inst_prefetch}}
  forms:
    dependences:
      match: s_waitcnt_depctr
      packed:
        {depctr_hold_cnt: 0x80, depctr_sa_sdst: 0x1, depctr_va_vdst: 0xF000, depctr_va_sdst: 0xE00, depctr_va_ssrc: 0x100,
         depctr_va_vcc: 0x2, depctr_vm_vsrc: 0x1C}
