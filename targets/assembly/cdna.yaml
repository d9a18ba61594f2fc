# CDNA's mnemonics are LLVM's opcodes, but for these.
extends: [assembly/amdgpu]
assembly:
  spellings:
    carry: {match: "v_{addc,subb,subbrev}_co_u32*", replace: {_co_u32: _u32}}
