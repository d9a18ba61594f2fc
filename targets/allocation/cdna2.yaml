# From CDNA 2 on, any register can be copied straight into an accumulator, and memory instructions reach them.
extends: [allocation/cdna]
allocation:
  files:
    agpr:
      stands_in_for: _vgprcd
      moves:
        V_ACCVGPR_WRITE_B32_e64: {from: [vgpr, sgpr], halves: 2}
        V_ACCVGPR_MOV_B32: {from: [agpr], halves: 2}
