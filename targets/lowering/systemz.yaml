# One core does one thread's work, four words to a vector register. Every space is main memory.
lowering:
  banks:
    g: {class: addr64bit}
    vr: {class: vr128bit, words: 4}
  homes: {uniform: g, integer: g, data: vr, sum: vr, factor: vr, uniform_pointer: g, pointer: g}
  spaces:
    global: {number: 0, offsets: 4096}
    shared: {number: 0, offsets: 4096}
    constant: {number: 0, offsets: 4096}
    private: {number: 0, offsets: 4096}
    parameters: 0
  patterns:
    # Moves
    g = mov imm: "%r = LGFI %a"
    g = mov g: "%r = COPY %a"
    g = mov vr: "%r = VLGVF %a, $noreg, 0"
    vr = mov imm: "%r = VREPIF %a"
    vr = mov vr: "%r = COPY %a"
    vr = mov g: "%r = VLVGP %a, %a"
    vr = insert vr: "%r = VSLDB %r, %a, 4"
    # Integers
    g = add g, g: "%r = LA %a, 0, %b"
    g = add g, imm: "%r = LAY %a, %b, $noreg"
    g = sub g, g: "%r = SGRK %a, %b, implicit-def dead $cc"
    g = mul g, g: "%r = MSGRKC %a, %b, implicit-def dead $cc"
    g = and g, g: "%r = NGRK %a, %b, implicit-def dead $cc"
    g = shl g, g: "%r = SLLG %a, %b, 0"
    g = shl g, imm: "%r = SLLG %a, $noreg, %b"
    g = shr g, g: "%r = SRLG %a, %b, 0"
    g = shr g, imm: "%r = SRLG %a, $noreg, %b"
    vr:4 = add vr, vr: "%r = VAF %a, %b"
    vr:4 = sub vr, vr: "%r = VSF %a, %b"
    vr:4 = mul vr, vr: "%r = VMLF %a, %b"
    vr:4 = and vr, vr: "%r = VN %a, %b"
    vr:4 = shl vr, vr: "%r = VESLVF %a, %b"
    vr:4 = shr vr, vr: "%r = VESRLVF %a, %b"
    vr:4 = pack vr, vr: "%r = VPKF %a, %b"
    vr:4 = perm vr, vr, vr: "%r = VPERM %a, %b, %c"
    # Floats. There is no exponential: a square root stands in for its cost, as a rounding does for `cvt`.
    vr:4 = fadd vr, vr: "%r = nofpexcept VFASB %a, %b, implicit $fpc"
    vr:4 = fmul vr, vr: "%r = nofpexcept VFMSB %a, %b, implicit $fpc"
    vr:4 = fmax vr, vr: "%r = nofpexcept VFMAXSB %a, %b, 4, implicit $fpc"
    vr:4 = fma vr, vr, vr: "%r = nofpexcept VFMASB %a, %b, %c, implicit $fpc"
    vr:4 = exp vr: "%r = nofpexcept VFSQSB %a, implicit $fpc"
    vr:4 = rcp vr: |
      %one:vr = VGMF 2, 8
      %r = nofpexcept VFDSB %one, %a, implicit $fpc
    vr:4 = cvt vr: "%r = nofpexcept VLEDB %a, 0, 0, implicit $fpc"
    # Every element type is priced as f32, of which a word of each factor holds two steps of K.
    vr:4 = matrix vr, vr, vr:4: |
      %r = nofpexcept VFMASB %a, %b, %c, implicit $fpc
      %r = nofpexcept VFMASB %a, %b, %r, implicit $fpc
    # Pointers
    g = symbol imm: "%r = LARL %symbol"
    g = symbol_private imm: "%r = LA %symbol, 0, $noreg"
    g = advance g, g: "%r = LA %a, 0, %b"
    g = advance g, imm: "%r = LAY %a, %b, $noreg"
    # Memory
    g = load8 g: "%r = LLGC %a, %offset, $noreg"
    g = load8 g, g: "%r = LLGC %a, %offset, %b"
    store8 g, g: "STC %b, %a, %offset, $noreg"
    store8 g, g, g: "STC %c, %a, %offset, %b"
    g = load16 g: "%r = LLGH %a, %offset, $noreg"
    g = load16 g, g: "%r = LLGH %a, %offset, %b"
    store16 g, g: "STH %b, %a, %offset, $noreg"
    store16 g, g, g: "STH %c, %a, %offset, %b"
    g = load g: "%r = LLGF %a, %offset, $noreg"
    g = load g, g: "%r = LLGF %a, %offset, %b"
    store g, g: "ST %b, %a, %offset, $noreg"
    store g, g, g: "ST %c, %a, %offset, %b"
    vr = load g: "%r = VLREPF %a, %offset, $noreg"
    vr = load g, g: "%r = VLREPF %a, %offset, %b"
    store g, vr: "VSTEF %b, %a, %offset, $noreg, 0"
    store g, g, vr: "VSTEF %c, %a, %offset, %b, 0"
    vr:2 = load g: "%r = VLREPG %a, %offset, $noreg"
    vr:2 = load g, g: "%r = VLREPG %a, %offset, %b"
    store g, vr:2: "VSTEG %b, %a, %offset, $noreg, 0"
    store g, g, vr:2: "VSTEG %c, %a, %offset, %b, 0"
    vr:4 = load g: "%r = VL %a, %offset, $noreg"
    vr:4 = load g, g: "%r = VL %a, %offset, %b"
    store g, vr:4: "VST %b, %a, %offset, $noreg"
    store g, g, vr:4: "VST %c, %a, %offset, %b"
    # Entry, calls and loops
    g = thread: "%r = COPY $r3d"
    g = parameter: "%r = LG $r2d, %offset, $noreg"
    barrier: "Serialize"
    call: "CallBRASL %symbol, %clobbers, implicit-def dead $r14d, implicit-def dead $cc, implicit $fpc, implicit-def $r2d"
    g = result: "%r = COPY $r2d"
    return g: |
      $r2d = COPY %a
      Return implicit $r2d
    end: "Return"
    branch g, g: |
      CLGR %a, %b, implicit-def $cc
      BRC 14, 4, %header, implicit killed $cc
