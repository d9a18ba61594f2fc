extends: [allocation/cdna2]
allocation:
  files:
    vgpr:
      moves:
        V_MOV_B64_e32: {from: [vgpr, sgpr], halves: 4}
      expansions: {V_MOV_B64_PSEUDO: V_MOV_B64_e32, AV_MOV_B64_IMM_PSEUDO: V_MOV_B64_e32}
