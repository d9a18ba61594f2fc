# Only a vector register can be copied into an accumulator, and spills go through a buffer.
extends: [allocation/cdna]
allocation:
  spare: vgpr
  files:
    vgpr:
      spills: &buffer
        - {store: BUFFER_STORE_DWORD_OFFSET, reload: BUFFER_LOAD_DWORD_OFFSET, halves: 2, half_bytes: 2, space: 5}
    agpr: {preserved: [], spills: *buffer}
