extends: [allocation/cdna2]
allocation:
  files:
    vgpr:
      moves:
        V_PK_MOV_B32: {from: [vgpr, sgpr], halves: 4}
      spills: &buffer
        - {store: BUFFER_STORE_DWORD_OFFSET, reload: BUFFER_LOAD_DWORD_OFFSET, halves: 2, half_bytes: 2, space: 5}
    agpr: {spills: *buffer}
