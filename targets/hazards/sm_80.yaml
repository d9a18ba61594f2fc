# The hardware interlocks every register. Only asynchronous copies are waited for, by the program itself.
hazards:
  kinds:
    commit: [{opcodes: CP_ASYNC_COMMIT_GROUP}]
  counters:
    copy_groups: {source: "LLVM 22, NVPTXIntrinsics.td", in_order: [commit], outlives_calls: true}
  waits:
    - {opcode: CP_ASYNC_WAIT_GROUP, fields: {copy_groups: 0xFF}}
