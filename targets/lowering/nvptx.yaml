# PTX as llc 22 has it. llc only numbers the opcodes of mma and ldmatrix, so these are inline assembly, as in Triton.
lowering:
  banks:
    r: {class: b32}
    factor: {class: b32}
    p: {class: b64}
    predicate: {class: b1}
  homes: {uniform: r, integer: r, data: r, sum: r, factor: factor, uniform_pointer: p, pointer: p}
  spaces:
    global: {number: 1, offsets: 8388608}
    shared: {number: 3, offsets: 8388608, narrow: true}
    constant: {number: 4, offsets: 8388608}
    private: {number: 5, offsets: 8388608, narrow: true}
    parameters: 101
  patterns:
    # Moves
    r = mov imm: "%r = MOV_B32_i %a"
    r = mov r|factor: "%r = COPY %a"
    p = mov r: "%r = CVT_u64_u32 %a, 0"
    p = mov p: "%r = COPY %a"
    # Integers
    r = add r, r: "%r = ADD32rr %a, %b"
    r = add r, imm: "%r = ADD32ri %a, %b"
    r = sub r, r: "%r = SUB32rr %a, %b"
    r = sub r, imm: "%r = SUB32ri %a, %b"
    r = mul r, r: "%r = MULT32rr %a, %b"
    r = mul r, imm: "%r = MULT32ri %a, %b"
    r = and r, r: "%r = AND_b32rr %a, %b"
    r = and r, imm: "%r = AND_b32ri %a, %b"
    r = shl r, r: "%r = SHL32_rr %a, %b"
    r = shl r, imm: "%r = SHL32_ri %a, %b"
    r = shr r, r: "%r = SRL32_rr %a, %b"
    r = shr r, imm: "%r = SRL32_ri %a, %b"
    r = perm r, r, r: "%r = PRMT_B32rrr %a, %b, %c, 0"
    r = perm r, r, imm: "%r = PRMT_B32rri %a, %b, %c, 0"
    # Floats
    r = fadd r, r: "%r = FADD_rnf32rr %a, %b, 0"
    r = fmul r, r: "%r = FMUL_rnf32rr %a, %b, 0"
    r = fmax r, r: "%r = MAX_f32_rr %a, %b, 0"
    r = fma r, r, r: "%r = FMA_F32rrr %a, %b, %c, 0"
    r = exp r: "%r = EX2_APPROX_f32 %a, 0"
    r = rcp r: "%r = INT_NVVM_RCP_APPROX_FTZ_F %a"
    r = cvt r: "%r = CVT_f16_f32 %a, 5"
    r = pack r, r: "%r = V2I16toI32 %a, %b"
    # Products; a warp has 32 lanes, so a thread's 16 sums are four m16n8 tiles
    r:8 = matrix_f16 r|factor:4, r|factor:4, r:8: |
      %r.0..3 = INLINEASM mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 %a, %b.0..1, %c.0..3
      %r.4..7 = INLINEASM mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 %a, %b.2..3, %c.4..7
    r:8 = matrix_f16 r|factor:2, r|factor:2, r:8: |
      %r.0..3 = INLINEASM mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 %a, %b.0, %c.0..3
      %r.4..7 = INLINEASM mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 %a, %b.1, %c.4..7
    r:8 = matrix_bf16 r|factor:4, r|factor:4, r:8: |
      %r.0..3 = INLINEASM mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 %a, %b.0..1, %c.0..3
      %r.4..7 = INLINEASM mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 %a, %b.2..3, %c.4..7
    r:8 = matrix_bf16 r|factor:2, r|factor:2, r:8: |
      %r.0..3 = INLINEASM mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 %a, %b.0, %c.0..3
      %r.4..7 = INLINEASM mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 %a, %b.1, %c.4..7
    r:8 = matrix_f32 r|factor:4, r|factor:4, r:8: |
      %r.0..3 = INLINEASM mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 %a, %b.0..1, %c.0..3
      %r.4..7 = INLINEASM mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 %a, %b.2..3, %c.4..7
    r:8 = matrix_f32 r|factor:2, r|factor:2, r:8: |
      %r.0..3 = INLINEASM mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 %a, %b.0, %c.0..3
      %r.4..7 = INLINEASM mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 %a, %b.1, %c.4..7
    r:8 = matrix_i8 r|factor:4, r|factor:4, r:8: |
      %r.0..3 = INLINEASM mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 %a, %b.0..1, %c.0..3
      %r.4..7 = INLINEASM mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 %a, %b.2..3, %c.4..7
    r:8 = matrix_i8 r|factor:2, r|factor:2, r:8: |
      %r.0..3 = INLINEASM mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 %a, %b.0, %c.0..3
      %r.4..7 = INLINEASM mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 %a, %b.1, %c.4..7
    # Pointers
    p = symbol imm: "%r = MOV_B64_sym %symbol"
    p = advance p, imm: "%r = ADD64ri %a, %b"
    p = advance p, p: "%r = ADD64rr %a, %b"
    # Memory
    r = load8 r|p: "%r = LD_i16 0, 0, %space, 3, 8, -1, %a, %offset"
    r = load16 r|p: "%r = LD_i16 0, 0, %space, 3, 16, -1, %a, %offset"
    r = load r|p: "%r = LD_i32 0, 0, %space, 3, 32, -1, %a, %offset"
    r:2 = load r|p: "%r = LDV_i32_v2 0, 0, %space, 3, 32, -1, %a, %offset"
    r:4 = load r|p: "%r = LDV_i32_v4 0, 0, %space, 3, 32, -1, %a, %offset"
    store8 r|p, r: "ST_i16 %b, 0, 0, %space, 8, %a, %offset"
    store16 r|p, r: "ST_i16 %b, 0, 0, %space, 16, %a, %offset"
    store r|p, r: "ST_i32 %b, 0, 0, %space, 32, %a, %offset"
    store r|p, r:2: "STV_i32_v2 %b, 0, 0, %space, 32, %a, %offset"
    store r|p, r:4: "STV_i32_v4 %b, 0, 0, %space, 32, %a, %offset"
    r = load_shared r: "%r = LD_i32 0, 0, %space, 3, 32, -1, %a, %offset"
    r:2 = load_shared r: "%r = LDV_i32_v2 0, 0, %space, 3, 32, -1, %a, %offset"
    r:4 = load_shared r: "%r = LDV_i32_v4 0, 0, %space, 3, 32, -1, %a, %offset"
    factor:2 = load_shared r: "%r = INLINEASM ldmatrix.sync.aligned.m8n8.x2.shared.b16 %a, %offset"
    factor:4 = load_shared r: "%r = INLINEASM ldmatrix.sync.aligned.m8n8.x4.shared.b16 %a, %offset"
    copy r, p, imm:4: "CP_ASYNC_CG_SHARED_GLOBAL_16 %a, %offset, %b, 0"
    await: "CP_ASYNC_WAIT_ALL"
    # Entry, calls and loops
    r = thread: "%r = INT_PTX_SREG_TID_x"
    r = parameter: "%r = LD_i32 0, 0, %space, 3, 32, -1, %symbol, %offset"
    p = parameter: "%r = LD_i64 0, 0, %space, 3, 64, -1, %symbol, %offset"
    barrier: "BARRIER_CTA_SYNC_ALIGNED_ALL_i 0"
    call: "CALL_UNI %symbol, 1, 1"
    r = result: "%r = LD_i32 0, 0, 101, 3, 32, -1, %symbol, 0"
    return r: |
      ST_i32 %a, 0, 0, 101, 32, %symbol, 0
      Return
    end: "Return"
    branch r, r: |
      %more:predicate = SETP_i32rr %a, %b, 2
      CBranch %more, %header
