# What RDNA 3 and 4 share. They interlock what CDNA needs nops for, and count stores apart from loads.
# The sources are LLVM 22's GCNHazardRecognizer.cpp, SIInsertWaitcnts.cpp and SIMemoryLegalizer.cpp.
extends: [hazards/amdgpu]
hazards:
  kinds:
    wmma: [{any: wmma}]
    load_access:
      - {any: [buffer, image, flat], all: load, none: store}
      - {any: [buffer, image, flat], opcodes: "*_RTN*"}
      - {opcodes: GLOBAL_INV}
    store_access:
      - {any: [buffer, image, flat], all: store, except: "*_RTN*"}
      - {opcodes: GLOBAL_WB*}
