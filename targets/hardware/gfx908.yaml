extends: [hardware/cdna]
hardware:
  rules:
    double: {class: [valu], opcodes: "*_F64*", unit: valu, interval: 2, source: "estimate: half rate"}
