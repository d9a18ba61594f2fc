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
      - {file: vr, classes: [fp32bit, fp128bit], physical: ["{v,f}{[0-9],1[0-5]}{,d,s,h,q}"], limit: 16}
      - {file: vr, limit: 32}
      - {file: gpr, limit: 15}
  boundary_registers: [r15d]
  ready_limit: 256
  access_limit: 1000
