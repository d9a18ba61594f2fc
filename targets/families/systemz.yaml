# What z15 to z17 share. Register names and classes: LLVM 22, SystemZRegisterInfo.td.
extends: [opcodes/systemz, assembly/systemz]
triple: s390x-unknown-linux-gnu
family: systemz

registers:
  files:
    gpr:
      kind: scalar
      count: 16
      names: {"r#d": {halves: 2}, "r#l": {halves: 1}, "r#h": {offset: 1, halves: 1}, "r#q": {halves: 4}}
    vr:
      kind: vector
      count: 32
      # A floating-point register is the top of a vector register. An f128 pair skips a number.
      pairs_skip: true
      names: {"v#": {halves: 2}, "f#d": {halves: 2}, "f#s": {halves: 2}, "f#h": {halves: 2}, "f#q": {halves: 4}}
  classes:
    - {match: "{gr,addr}128bit", file: gpr, halves: 4, alignment: 2}
    # Classes that count in different pressure sets have rules of their own.
    - {match: "{gr,addr}64bit", file: gpr, halves: 2}
    - {match: "{gr,addr}32bit", file: gpr, halves: 2}
    - {match: grh32bit, file: gpr, halves: 2}
    - {match: grx32bit, file: gpr, halves: 2}
    - {match: fp128bit, file: vr, halves: 4, alignment: 2}
    - {match: "{vf,fp}{16,32,64,128}bit", file: vr, halves: 2}
    - {match: "vr{16,32,64,128}bit", file: vr, halves: 2}
  subregisters:
    subreg_l32: {halves: 1}
    subreg_h32: {offset: 1, halves: 1}
    subreg_h16: {offset: 1, halves: 1}
    subreg_h64: {halves: 2}
    subreg_l64: {offset: 2, halves: 2}
    subreg_ll32: {offset: 2, halves: 1}
    subreg_lh32: {offset: 3, halves: 1}
  special: {cc: [], fpc: [], a0: [], a1: []}
  reserved: [fpc, a0, a1]

occupancy:
  source: one thread, which has every register
  max_waves: 1
  wave_size: 1
  simds: 1
  max_groups: 1
  max_group_size: 1
  default_group_size: 1
  shared_bytes: 0
  vector: {total: 32, granule: 1, per_wave: 32}
  scalar: {addressable: 16}

compiler:
  source: LLVM 22, SystemZScheduleZ15.td and SystemZScheduleZ16.td
  issue_width: 6
  buffer: 60
  load_latency: 1
  units:
    FXa: {count: 2, queueing: out_of_order}
    FXb: {count: 2, queueing: out_of_order}
    LSU: {count: 2, queueing: out_of_order}
    MCD: {count: 1, queueing: out_of_order}
    VBU: {count: 2, queueing: out_of_order}
    VecFPd: {count: 2, queueing: in_order}
    Vec: {count: 2, queueing: out_of_order}
  timings:
    # Results
    after_1: {latency: 1}
    after_2: {latency: 2}
    after_3: {latency: 3}
    after_4: {latency: 4}
    after_5: {latency: 5}
    after_6: {latency: 6}
    after_7: {latency: 7}
    after_8: {latency: 8}
    after_9: {latency: 9}
    after_10: {latency: 10}
    after_11: {latency: 11}
    after_12: {latency: 12}
    after_15: {latency: 15}
    after_20: {latency: 20}
    after_30: {latency: 30}
    # Units, and for how long
    fxa: {units: {FXa: 1}}
    fxa_2: {units: {FXa: 2}}
    fxa_4: {units: {FXa: 4}}
    fxb: {units: {FXb: 1}}
    fxb_2: {units: {FXb: 2}}
    fxb_3: {units: {FXb: 3}}
    fxb_4: {units: {FXb: 4}}
    fxb_5: {units: {FXb: 5}}
    lsu: {units: {LSU: 1}}
    lsu_2: {units: {LSU: 2}}
    lsu_3: {units: {LSU: 3}}
    lsu_5: {units: {LSU: 5}}
    mcd: {units: {MCD: 1}}
    vbu: {units: {VBU: 1}}
    vecfpd_20: {units: {VecFPd: 20}}
    vecfpd_30: {units: {VecFPd: 30}}
    vec: {units: {Vec: 1}}
    vec_2: {units: {Vec: 2}}
    vec_4: {units: {Vec: 4}}
    # Decoder slots
    normal: {micro_ops: 1}
    last: {micro_ops: 1, ends_group: true}
    cracked: {micro_ops: 2, begins_group: true}
    alone: {micro_ops: 3, begins_group: true, ends_group: true}
    alone_2: {micro_ops: 6, begins_group: true, ends_group: true}
    alone_3: {micro_ops: 9, begins_group: true, ends_group: true}
    # A register that is not needed until the memory operand has arrived
    late_read: {read_delay: -4}

analyses:
  source: LLVM 22, SystemZTargetTransformInfo.cpp
  inline_threshold: 225
  inline_multiplier: 1
  inline_bonus: {most: 1000, uses: 10, callee_instructions: 200, per_access: 50}
  kernel_lifetime: false
  indexed_addressing: everywhere
