# Kinds of instruction that the hazards of every AMD GPU speak of. docs/hazards.md explains the keys.
hazards:
  kinds:
    # LLVM counts a transfer into LDS as VALU work too.
    valu: [{any: [valu, lds_dma]}]
    trans: [{any: trans}]
    smem: [{any: smem}]
    vmem: [{any: [buffer, image, flat]}]
    vmem_load: [{any: [buffer, image, flat], all: load}]
    plain_load: [{any: [buffer, image, global, scratch], all: load}]
    invalidate: [{opcodes: [BUFFER_WBINVL1*, BUFFER_GL?_INV]}]
    memory: [{any: [buffer, image, flat, ds, export]}]
    # What the counters count.
    lds_access:
      - {any: ds}
      - {any: flat, none: [global, scratch], spaces: [0, 3]}
    scalar_access: [{any: smem}, {opcodes: [S_MEMTIME, S_MEMREALTIME]}]
    message: [{opcodes: S_SENDMSG*}]
    return: [{opcodes: [SI_RETURN*, S_SETPC_B64_return]}]
