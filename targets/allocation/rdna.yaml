extends: [allocation/amdgpu]
allocation:
  files:
    vgpr:
      moves:
        V_MOV_B16_t16_e32: {from: [vgpr, sgpr], halves: 1}
