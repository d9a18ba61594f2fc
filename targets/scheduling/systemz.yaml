# How LLVM 22 schedules SystemZ: the generic scheduler, then SystemZMachineScheduler.cpp. LLVM has no
# directives for it; `iglp` is here so that groups can be explored.
scheduling:
  pre_ra:
    direction: bottom_up
    rules:
      [physical_register, excess_pressure, critical_pressure, loop_latency, stall, cluster, weak_edges, region_pressure,
       order]
    mutations: [constrain_copies, iglp]
  post_ra:
    picker: decoder_groups
    mutations: [iglp]
  # From SystemZHazardRecognizer.cpp.
  decoder: {group: {slots: 3, slots_with_four_registers: 2}, backlog_limit: 8}
  pressure:
    smallest_region: 8
    sets:
      - {file: vr, classes: {fp32bit: 1, fp128bit: 2}, physical: "{v,f}{[0-9],1[0-5]}{,d,s,h,q}", limit: 16}
      - {file: gpr, classes: {gr32bit: 1}, physical: "r{[0-9],1[0-4]}{l,d,q}", limit: 15}
      - {file: gpr, classes: {grh32bit: 1}, physical: "r{[0-9],1[0-4]}{h,d,q}", limit: 15}
      - {file: vr, limit: 32}
      - file: gpr
        classes: {gr32bit: 1, grh32bit: 1, grx32bit: 1, gr64bit: 2, gr128bit: 4}
        physical: "r{[0-9],1[0-4]}{l,h,d,q}"
        by_halves: true
        limit: 30
  boundary_registers: [r15d]
  ready_limit: 256
  access_limit: 1000
