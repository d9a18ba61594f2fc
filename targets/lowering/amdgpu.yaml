# What all AMD GPUs share. Opcodes and operands are as llc 22 has them before its scheduler.
lowering:
  banks:
    # The scalar classes leave out `exec` and `m0`, which some operands do not take.
    s: {class: sgpr_32}
    sp: {class: sgpr_64, width: 2}
    carry: {class: sgpr_64}
    v: {class: vgpr_32, tuple: "vreg_#", words: 16}
    vp: {class: vreg_64, width: 2}
  homes: {uniform: s, integer: v, data: v, sum: v, factor: v, uniform_pointer: sp, pointer: vp}
  spaces:
    global: {number: 1, offsets: 4096}
    shared: {number: 3, offsets: 65536, narrow: true}
    constant: {number: 4, offsets: 4096}
    private: {number: 5, offsets: 4096, narrow: true}
    parameters: 4
  patterns:
    # Moves
    s = mov imm: "%r = S_MOV_B32 %a"
    s = mov s: "%r = COPY %a"
    s = mov v: "%r = V_READFIRSTLANE_B32 %a, implicit $exec"
    v = mov imm: "%r = V_MOV_B32_e32 %a, implicit $exec"
    v = mov v|s: "%r = COPY %a"
    sp = mov sp: "%r = COPY %a"
    vp = mov vp|sp: "%r = COPY %a"
    # Integers
    s = add s, s|imm: "%r = S_ADD_I32 %a, %b, implicit-def dead $scc"
    v = add v|s|imm, v: "%r = V_ADD_U32_e32 %a, %b, implicit $exec"
    s = sub s, s|imm: "%r = S_SUB_I32 %a, %b, implicit-def dead $scc"
    v = sub v|s|imm, v: "%r = V_SUB_U32_e32 %a, %b, implicit $exec"
    s = and s, s|imm: "%r = S_AND_B32 %a, %b, implicit-def dead $scc"
    v = and v|s|imm, v: "%r = V_AND_B32_e32 %a, %b, implicit $exec"
    s = shl s, s|imm: "%r = S_LSHL_B32 %a, %b, implicit-def dead $scc"
    v = shl v, v|s|imm: "%r = V_LSHLREV_B32_e32 %b, %a, implicit $exec"
    s = shr s, s|imm: "%r = S_LSHR_B32 %a, %b, implicit-def dead $scc"
    v = shr v, v|s|imm: "%r = V_LSHRREV_B32_e32 %b, %a, implicit $exec"
    s = mul s, s|imm: "%r = S_MUL_I32 %a, %b"
    v = mul s|v, v: "%r = V_MUL_LO_U32_e64 %a, %b, implicit $exec"
    v = perm v, v, s|v: "%r = V_PERM_B32_e64 %a, %b, %c, implicit $exec"
    # Floats
    v = fadd v|s|imm, v: "%r = nofpexcept V_ADD_F32_e32 %a, %b, implicit $mode, implicit $exec"
    v = fmul v|s|imm, v: "%r = nofpexcept V_MUL_F32_e32 %a, %b, implicit $mode, implicit $exec"
    v = fmax v|s|imm, v: "%r = nofpexcept V_MAX_F32_e32 %a, %b, implicit $mode, implicit $exec"
    v = fma v, s|v, v: "%r = nofpexcept V_FMA_F32_e64 0, %a, 0, %b, 0, %c, 0, 0, implicit $mode, implicit $exec"
    v = exp v|s|imm: "%r = nofpexcept V_EXP_F32_e32 %a, implicit $mode, implicit $exec"
    v = rcp v|s|imm: "%r = nofpexcept V_RCP_F32_e32 %a, implicit $mode, implicit $exec"
    v = cvt v|s|imm: "%r = nofpexcept V_CVT_F16_F32_e32 %a, implicit $mode, implicit $exec"
    v = pack v, v: "%r = nofpexcept V_PACK_B32_F16_e64 0, %a, 0, %b, 0, 0, implicit $mode, implicit $exec"
    # Pointers
    sp = symbol imm: "%r = SI_PC_ADD_REL_OFFSET %symbol, %symbol, implicit-def dead $scc"
    sp = advance sp, s|imm: |
      %r.0 = S_ADD_U32 %a.0, %b, implicit-def $scc
      %r.1 = S_ADDC_U32 %a.1, 0, implicit-def dead $scc, implicit killed $scc
    vp = advance vp, s|v: |
      %r.0, %low:carry = V_ADD_CO_U32_e64 %a.0, %b, 0, implicit $exec
      %r.1, dead %high:carry = V_ADDC_U32_e64 0, %a.1, %low, 0, implicit $exec
    # Main memory
    v = load8 vp: "%r = GLOBAL_LOAD_UBYTE %a, %offset, 0, implicit $exec"
    v = load8 sp, v: "%r = GLOBAL_LOAD_UBYTE_SADDR %a, %b, %offset, 0, implicit $exec"
    v = load16 vp: "%r = GLOBAL_LOAD_USHORT %a, %offset, 0, implicit $exec"
    v = load16 sp, v: "%r = GLOBAL_LOAD_USHORT_SADDR %a, %b, %offset, 0, implicit $exec"
    v = load vp: "%r = GLOBAL_LOAD_DWORD %a, %offset, 0, implicit $exec"
    v = load sp, v: "%r = GLOBAL_LOAD_DWORD_SADDR %a, %b, %offset, 0, implicit $exec"
    v:2 = load vp: "%r = GLOBAL_LOAD_DWORDX2 %a, %offset, 0, implicit $exec"
    v:2 = load sp, v: "%r = GLOBAL_LOAD_DWORDX2_SADDR %a, %b, %offset, 0, implicit $exec"
    v:4 = load vp: "%r = GLOBAL_LOAD_DWORDX4 %a, %offset, 0, implicit $exec"
    v:4 = load sp, v: "%r = GLOBAL_LOAD_DWORDX4_SADDR %a, %b, %offset, 0, implicit $exec"
    store8 vp, v: "GLOBAL_STORE_BYTE %a, %b, %offset, 0, implicit $exec"
    store8 sp, v, v: "GLOBAL_STORE_BYTE_SADDR %b, %c, %a, %offset, 0, implicit $exec"
    store16 vp, v: "GLOBAL_STORE_SHORT %a, %b, %offset, 0, implicit $exec"
    store16 sp, v, v: "GLOBAL_STORE_SHORT_SADDR %b, %c, %a, %offset, 0, implicit $exec"
    store vp, v: "GLOBAL_STORE_DWORD %a, %b, %offset, 0, implicit $exec"
    store sp, v, v: "GLOBAL_STORE_DWORD_SADDR %b, %c, %a, %offset, 0, implicit $exec"
    store vp, v:2: "GLOBAL_STORE_DWORDX2 %a, %b, %offset, 0, implicit $exec"
    store sp, v, v:2: "GLOBAL_STORE_DWORDX2_SADDR %b, %c, %a, %offset, 0, implicit $exec"
    store vp, v:4: "GLOBAL_STORE_DWORDX4 %a, %b, %offset, 0, implicit $exec"
    store sp, v, v:4: "GLOBAL_STORE_DWORDX4_SADDR %b, %c, %a, %offset, 0, implicit $exec"
    # LDS
    v = load8_shared v: "%r = DS_READ_U8_gfx9 %a, %offset, 0, implicit $exec"
    v = load16_shared v: "%r = DS_READ_U16_gfx9 %a, %offset, 0, implicit $exec"
    v = load_shared v: "%r = DS_READ_B32_gfx9 %a, %offset, 0, implicit $exec"
    v:2 = load_shared v: "%r = DS_READ_B64_gfx9 %a, %offset, 0, implicit $exec"
    v:4 = load_shared v: "%r = DS_READ_B128_gfx9 %a, %offset, 0, implicit $exec"
    store8_shared v, v: "DS_WRITE_B8_gfx9 %a, %b, %offset, 0, implicit $exec"
    store16_shared v, v: "DS_WRITE_B16_gfx9 %a, %b, %offset, 0, implicit $exec"
    store_shared v, v: "DS_WRITE_B32_gfx9 %a, %b, %offset, 0, implicit $exec"
    store_shared v, v:2: "DS_WRITE_B64_gfx9 %a, %b, %offset, 0, implicit $exec"
    store_shared v, v:4: "DS_WRITE_B128_gfx9 %a, %b, %offset, 0, implicit $exec"
    # The stack
    v = load8_private v: "%r = SCRATCH_LOAD_UBYTE %a, %offset, 0, implicit $exec, implicit $flat_scr"
    v = load16_private v: "%r = SCRATCH_LOAD_USHORT %a, %offset, 0, implicit $exec, implicit $flat_scr"
    v = load_private v: "%r = SCRATCH_LOAD_DWORD %a, %offset, 0, implicit $exec, implicit $flat_scr"
    v:2 = load_private v: "%r = SCRATCH_LOAD_DWORDX2 %a, %offset, 0, implicit $exec, implicit $flat_scr"
    v:4 = load_private v: "%r = SCRATCH_LOAD_DWORDX4 %a, %offset, 0, implicit $exec, implicit $flat_scr"
    store8_private v, v: "SCRATCH_STORE_BYTE %b, %a, %offset, 0, implicit $exec, implicit $flat_scr"
    store16_private v, v: "SCRATCH_STORE_SHORT %b, %a, %offset, 0, implicit $exec, implicit $flat_scr"
    store_private v, v: "SCRATCH_STORE_DWORD %b, %a, %offset, 0, implicit $exec, implicit $flat_scr"
    store_private v, v:2: "SCRATCH_STORE_DWORDX2 %b, %a, %offset, 0, implicit $exec, implicit $flat_scr"
    store_private v, v:4: "SCRATCH_STORE_DWORDX4 %b, %a, %offset, 0, implicit $exec, implicit $flat_scr"
    # Entry, calls and loops
    v = thread: "%r = COPY $vgpr0"
    s = parameter: "%r = S_LOAD_DWORD_IMM $sgpr0_sgpr1, %offset, 0"
    sp = parameter: "%r = S_LOAD_DWORDX2_IMM $sgpr0_sgpr1, %offset, 0"
    barrier: |
      ATOMIC_FENCE 5, 2
      S_BARRIER
      ATOMIC_FENCE 4, 2
    call: |
      %callee:sp = SI_PC_ADD_REL_OFFSET %symbol, %symbol, implicit-def dead $scc
      dead $sgpr30_sgpr31 = SI_CALL %callee, %symbol, %clobbers, implicit-def $vgpr0
    v = result: "%r = COPY $vgpr0"
    return v: |
      $vgpr0 = COPY %a
      SI_RETURN implicit killed $vgpr0
    end: "SI_RETURN"
    end_kernel: "S_ENDPGM 0"
    branch s, s|imm: |
      S_CMP_LT_U32 %a, %b, implicit-def $scc
      S_CBRANCH_SCC1 %header, implicit killed $scc
