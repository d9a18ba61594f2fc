# LLVM does not schedule PTX, and ptxas does not say how it does. This is LLVM's generic scheduler, as a stand-in.
scheduling:
  pre_ra:
    direction: both
    rules:
      [physical_register, excess_pressure, critical_pressure, loop_latency, stall, weak_edges, critical_unit,
       demanded_unit, latency, order]
    mutations: [iglp]
  post_ra:
    direction: top_down
    rules: [stall, critical_unit, latency, order]
    mutations: [iglp]
  pressure:
    sets: [{file: predicate, limit: 7}, {file: register, limit: 232}]
  track_lanes: true
  ready_limit: 256
  access_limit: 1000
