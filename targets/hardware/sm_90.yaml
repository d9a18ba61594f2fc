extends: [hardware/sm_80]
hardware:
  units:
    tensor: {source: "arXiv 2402.13499, mma.sync m16n8k16 f16 on H800; its interval of 6.5 is rounded up"}
  rules:
    float: {interval: 1}
    double: {interval: 2}
    special: {latency: 23}
    tensor: {interval: 7, latency: 24}
    global: {latency: 263}
