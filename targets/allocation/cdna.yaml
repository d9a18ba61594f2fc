# LLVM 22: SIFormMemoryClauses.cpp. These processors may replay a page fault unless told otherwise.
extends: [allocation/amdgpu]
allocation:
  clauses: {longest: 15, unless_feature: -xnack}
