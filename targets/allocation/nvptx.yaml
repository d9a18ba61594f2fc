# ptxas allocates, and does not say how. These rules are an estimate of what it needs.
allocation:
  files:
    predicate:
      preserved: [[0, 63]]
      moves:
        MOV_B1_r: {from: [predicate], halves: 2}
      spills:
        - {store: ST_i32, reload: LD_i32, halves: 2, half_bytes: 2, space: 5}
    register:
      preserved: [[0, 254]]
      moves:
        MOV_B32_r: {from: [register], halves: 2}
      spills:
        - {store: ST_i32, reload: LD_i32, halves: 2, half_bytes: 2, space: 5}
        - {store: ST_i64, reload: LD_i64, halves: 4, half_bytes: 2, space: 5}
