# What z15 and z16 share. Register names and classes: LLVM 22, SystemZRegisterInfo.td.
extends: [opcodes/systemz]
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
      # A floating-point register is the top of a vector register. An f128 pair skips a number, and is
      # taken to cover it.
      names: {"v#": {halves: 2}, "f#d": {halves: 2}, "f#s": {halves: 2}, "f#h": {halves: 2}, "f#q": {halves: 6}}
  classes:
    - {match: "{gr,addr}128bit", file: gpr, halves: 4, alignment: 2}
    - {match: "{gr,grh,grx,addr}{32,64}bit", file: gpr, halves: 2}
    - {match: fp128bit, file: vr, halves: 4, alignment: 2}
    - {match: "{vr,vf,fp}{16,32,64,128}bit", file: vr, halves: 2}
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
    LSU: {count: 2, queueing: out_of_order}
    VecBF: {count: 2, queueing: out_of_order}
  timings:
    integer: {latency: 1, units: {FXa: 1}}
    load: {latency: 4, units: {LSU: 1}}
    float: {latency: 6, units: {VecBF: 1}}
