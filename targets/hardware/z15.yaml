# No rules: an instruction costs what the compiler's timing says, on the units of the same names.
hardware:
  note: a model of one core, in which every load hits the cache and every branch is predicted
  source: estimate
  out_of_order:
    group: {slots: 3, slots_with_four_registers: 2}
    sides: 2
    window: 60
    store_to_load: 6
    source: LLVM 22, SystemZScheduleZ15.td and SystemZHazardRecognizer.cpp; store_to_load is an estimate
  units:
    FXa: {count: 2, source: &tables "LLVM 22, SystemZScheduleZ15.td and SystemZScheduleZ16.td"}
    FXb: {count: 2, source: *tables}
    LSU: {count: 2, source: *tables}
    Vec: {count: 2, source: *tables}
    VecFPd: {count: 2, per_side: true, source: *tables}
    VBU: {count: 2, source: *tables}
    MCD: {source: *tables}
