extends: [opcodes/generic]
opcodes:
  - {match: [VL, VLREP*, LG, L], class: vmem_read, traits: load, timing: load}
  - {match: [VST, STG, ST], class: vmem_write, traits: store, timing: load}
  - {match: [VFM*], class: matrix, timing: float}
  - {match: [V*], class: valu, traits: valu, timing: float}
  - {match: [BRC*, CGIJ, J, Return], class: branch, traits: terminator, timing: integer}
  - {match: [AG*, CG*, LA*, LG*, MG*, SL*], class: salu, traits: salu, timing: integer}
