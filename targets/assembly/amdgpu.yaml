# The assembly language of every AMD GPU. docs/assembly.md explains the keys.
assembly:
  comment: ";"
  prefixes: {v: vgpr, s: sgpr, a: agpr, acc: agpr, ttmp: ttmp}
  halves: [.l, .h]
  special:
    "null": sgpr_null
    flat_scratch: flat_scr
    flat_scratch_lo: flat_scr_lo
    flat_scratch_hi: flat_scr_hi
    vccz: src_vccz
    execz: src_execz
  flags: [offen, idxen, lds, gds, glc, slc, dlc, sc0, sc1, nt, nv, tfe, clamp, high, row_mirror, row_half_mirror]
  constants:
    {BYTE_0: 0, BYTE_1: 1, BYTE_2: 2, BYTE_3: 3, WORD_0: 4, WORD_1: 5, DWORD: 6,
     HW_REG_MODE: 1, HW_REG_STATUS: 2, HW_REG_TRAPSTS: 3, HW_REG_HW_ID: 4, HW_REG_GPR_ALLOC: 5, HW_REG_LDS_ALLOC: 6}
  branch_word: 4
  encodings: [_e32, _e64, _dpp, _sdwa]
  endings:
    {_gfx9: "", _gfx10: "", _gfx11: "", _gfx12: "", _t16: "", _fake16: "", _vgprcd: "", _mac: "", _twoaddr: "",
     _threeaddr: "", _w32: "", _w64: "", _ec: "", _term: "", _soft: "", _return: "", _pseudo: "", _imm: "", _sgpr: "",
     _saddr: "", _svs: "", _st: "", _vbuffer: "", _nosdst: "", _exact: "", _offset: "", _offen: offen, _idxen: idxen,
     _bothen: idxen offen, _lds: lds, _rtn: ""}

  spellings:
    accumulator_moves: {match: "v_accvgpr_{read,write}", replace: {$: _b32}, alias: true}

  forms:
    # Vector arithmetic
    valu: {match: v_*, operands: [result, source0, source1, source2], reads: exec}
    no_operands: {match: "v_{nop,clrexcp,pipeflush}", operands: [], suffix: _e32}
    no_result: {match: ["v_{nop,clrexcp,pipeflush}_*", v_illegal, v_mfma_ld_scale_*], operands: []}
    # A mnemonic need not name its encoding. Modifiers tell DPP and SDWA, and the long one can say all else.
    dpp:
      match: &no_encoding ["v_*_[bfiu]{4,8,16,32,64}", "v_*_{bf16,bf8,fp8,ubyte?}"]
      with: [quad_perm, row_shl, row_shr, row_ror, row_bcast, row_newbcast, row_share, row_xmask, row_mirror,
             row_half_mirror, wave_shl, wave_shr, wave_rol, wave_ror, dpp8]
      suffix: _dpp
    sdwa: {match: *no_encoding, with: [dst_sel, src0_sel, src1_sel], suffix: _sdwa}
    long:
      match: *no_encoding
      except:
        - v_{pk,dot?,dual,mfma,smfmac,wmma,swmmac,swap,fma_mix*,mad_mix*,fmaak,fmamk,madak,madmk}_*
        - v_{readlane,readfirstlane,writelane,accvgpr_mov}_b32
      without: [quad_perm, row_shl, row_shr, row_ror, row_bcast, row_newbcast, row_share, row_xmask, row_mirror,
                row_half_mirror, wave_shl, wave_shr, wave_rol, wave_ror, dpp8, dst_sel, src0_sel, src1_sel]
      suffix: _e64
    selects: &selects
      match: v_*_sdwa
      fields: {src0_modifiers: 0, src1_modifiers: 0, clamp: 0, omod: 0, dst_sel: 6, dst_unused: 0, src0_sel: 6, src1_sel: 6}
    unnamed_selects: {<<: *selects, match: *no_encoding, with: [dst_sel, src0_sel, src1_sel]}
    keeps_the_rest: {match: v_*, with: UNUSED_PRESERVE, tied: true}
    carry_out:
      match: ["v_{add_co,sub_co,subrev_co,addc,subb,subbrev}_u32*", "v_mad_[iu]64_[iu]32*", v_div_scale_*]
      operands: [result, result, source0, source1, source2]
    accumulates: {match: ["v_{,pk_,dual_}{fmac,mac}_*", "v_{,dual_}dot?{c,acc}_*", v_cvt_pkaccum_*], tied: true}
    writes_a_part:
      match: [v_writelane_b32, "v_{fma,mad}_mix{lo,hi}_*", "v_permlane{,x}16_{,var_}b32*", "v_cvt_{pk,sr}_{fp8,bf8}_f32*"]
      tied: true
    swaps: {match: [v_swap*, v_permlane*_swap_*], operands: [result, result], tied: true}
    compare_to_vcc: {match: v_cmp*, count: 2, operands: [source0, source1]}
    unnamed_vcc_result: {match: v_cmp_*, count: 2, writes: vcc}
    compare_to_exec: {match: v_cmpx_*, writes: exec}
    unnamed_mask: {match: "v_{,dual_}cndmask_b32*", count: 3, reads: vcc}
    division: {match: v_div_fmas_*, reads: vcc}
    relative: {match: v_movrel*, reads: m0}
    mfma: {match: "v_{mfma,smfmac}_[fis]*", suffix: _e64}
    mfma_formats: {match: v_mfma_*_f8f6f4, fields: {cbsz: 0, blgp: 0}}
    sparse: {match: [v_smfmac_*, v_swmmac_*], operands: [result, source0, source1], tied: true}

    # Scalar arithmetic
    salu:
      match: ["s_*_[biuf]{8,16,32,64}", s_memtime, s_memrealtime, s_get_*]
      except: ["s_{cmp,cmpk,bitcmp?,setreg,setpc,rfe}_*", "s_{,buffer_,scratch_}{store,atomic}_*"]
      operands: [result]
    sets_scc:
      match:
        - s_{add,sub,addc,subb,addk,min,max,abs,absdiff,lshl?_add}_[iu]32
        - s_{and,or,xor,nand,nor,xnor,andn1,andn2,orn1,orn2,not,wqm,quadmask,lshl,lshr,ashr,bfe,bcnt?}_*
        - s_{cmp,cmpk,bitcmp?}_*
      writes: scc
    reads_scc: {match: ["s_{addc,subb,cselect,cmov,cmovk}_*", s_cbranch_scc?], reads: scc}
    updates: {match: "s_{addk,mulk,cmov,cmovk,bitset?,fmac}_*", tied: true}
    saves_exec: {match: "s_*_{save,wr}exec_*", reads: exec, writes: exec}
    reads_m0: {match: [s_movrel*, s_sendmsg, s_sendmsghalt, s_ttracedata, "ds_{gws_*,append,consume,*_addtid_*}"], reads: m0}
    hardware_register: {match: "s_{get,set}reg_*", with: hwreg, fields: {hwreg: 0}}

    # Control
    on_vcc: {match: s_cbranch_vcc*, reads: vcc}
    on_exec: {match: s_cbranch_exec*, reads: exec}
    end: {match: [s_endpgm*, s_code_end], destination: exit}
    jump: {match: s_setpc_b64, destination: register}
    return: {match: s_setpc_b64, with: "s[30:31]", suffix: _return, destination: exit}
    padding: {match: [s_nop, s_code_end], padding: true}
    wait: {match: s_waitcnt, counters: true}

    # Memory
    smem_load: {match: "s_{,buffer_,scratch_}load_*", operands: [result, scalar_address, offset]}
    smem_offset: {match: "s_{,buffer_,scratch_}load_*", has: [offset], operands: [result, scalar_address, scalar_offset], suffix: _SGPR}
    smem_suffix: {match: "s_{,buffer_,scratch_}load_*", suffix: _IMM}
    smem_store: {match: "s_{,buffer_,scratch_}{store,atomic}_*", operands: [data, scalar_address, scalar_offset]}
    smem_return: {match: "s_{,buffer_}atomic_*", with: glc, operands: [result, scalar_address, scalar_offset], tied: true}
    per_lane: {match: "{ds,buffer,tbuffer,global,flat,scratch,image}_*", reads: exec}
    ds: {match: ds_*, operands: [address, data, data1]}
    ds_result:
      match: ["ds_{read*,load_*,*permute_*,swizzle_*,*_rtn_*,append,consume,ordered_count}"]
      operands: [result, address, data, data1]
    ds_by_lane: {match: ds_write_addtid_*, operands: [data]}
    load: {match: "{global,flat,scratch}_load_*", operands: [result, address, scalar_address]}
    store: {match: "{global,flat,scratch}_{store,atomic}_*", operands: [address, data, scalar_address]}
    load_to_lds: {match: "{global,scratch}_load_lds_*", operands: [address, scalar_address], reads: m0}
    global_return: {match: global_atomic_*, count: 4, operands: [result, address, data, scalar_address]}
    flat_return: {match: flat_atomic_*, count: 3, operands: [result, address, data]}
    global_base: {match: global_*, has: [scalar_address], suffix: _SADDR}
    returns: {match: "{global,flat}_atomic_*", has: [result], suffix: _RTN}
    scratch_both: {match: scratch_*, has: [address, scalar_address], suffix: _SVS}
    scratch_base: {match: scratch_*, has: [scalar_address], lacks: [address], suffix: _SADDR}
    scratch_fixed: {match: scratch_*, lacks: [address, scalar_address], suffix: _ST}
    buffer_load: {match: "{,t}buffer_load_*", operands: [result, address, resource, scalar_offset]}
    buffer_store: {match: "{,t}buffer_{store,atomic}_*", operands: [data, address, resource, scalar_offset]}
    buffer_to_lds: {match: buffer_load_*, with: lds, operands: [address, resource, scalar_offset], suffix: _LDS, reads: m0}
    # Older assemblers want a result that is never written.
    buffer_to_lds_old: {match: buffer_load_*, with: lds, count: 4, operands: [other, address, resource, scalar_offset]}
    buffer_fixed: {match: &buffer "{,t}buffer_{load,store,atomic}_*", without: [offen, idxen], suffix: _OFFSET}
    buffer_offset: {match: *buffer, with: offen, suffix: _OFFEN}
    buffer_index: {match: *buffer, with: idxen, suffix: _IDXEN}
    buffer_return:
      match: "{buffer,image}_atomic_*"
      with: [glc, sc0, TH_ATOMIC_RETURN, TH_ATOMIC_NT_RETURN]
      operands: [result, address, resource, scalar_offset]
      tied: true
      suffix: _RTN
    image_load: {match: "image_{load,sample,gather,get,msaa,bvh}*", operands: [result]}
    half_load: {match: "*_{read,load}_*_d16{,_hi}", tied: true}
