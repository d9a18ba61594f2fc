# NVPTX's opcodes. The flags follow LLVM 22's tables, erring towards side effects; the timings are estimates.
extends: [opcodes/generic]

inline_asm:
  - {match: [mma.*, wmma.mma.*, wgmma.mma_async.*], class: matrix, traits: wmma, timing: tensor}
  - {match: [ldmatrix.*, ld.shared*, shfl.*], class: ds_read, traits: [ds, load], timing: shared}
  - {match: [stmatrix.*, st.shared*, atom.shared*, red.shared*], class: ds_write, traits: [ds, store], timing: shared}
  - match: ["cp.async.{,bulk.}{wait,commit}_*", "wgmma.{wait,commit,fence}*", mbarrier.*, fence.*, membar.*]
    class: wait
    traits: side_effects
    timing: alu
  - {match: [bar.*, barrier.*], class: barrier, traits: side_effects, timing: branch}
  - {match: cp.async.*, class: vmem_read, traits: [flat, global, lds_dma, load, store], timing: global}
  - {match: ld.*, class: vmem_read, traits: [flat, global, load], timing: global}
  - {match: [st.*, atom.*, red.*], class: vmem_write, traits: [flat, global, store], timing: global}
  - {match: "{ex2,lg2,rcp,rsqrt,sqrt,div,sin,cos,tanh}.*", class: trans, traits: [valu, trans], timing: special}
  - {match: "{add,sub,mul,mad,fma,min,max,abs,neg,cvt,mov,prmt,lop3,selp,setp}.*", class: valu, timing: alu}

# One opcode serves every address space. Many others are only numbered, and differently by each
# build of LLVM, so their operands must tell what they are.
variants:
  - {match: [LD*, anonymous_*], when: {loads_from: 3}, class: ds_read, timing: shared}
  - {match: [ST*, INT_PTX_*ATOM*, anonymous_*], when: {stores_to: 3}, class: ds_write, timing: shared}
  - {match: LD*, when: {loads_from: 101}, class: scalar_memory, timing: alu}
  - {match: anonymous_*, when: {loads_from: 1}, class: vmem_read, timing: global}
  - {match: anonymous_*, when: {stores_to: 1}, class: vmem_write, timing: global}
  # mma
  - match: anonymous_*
    when: {registers: {results: [2, 8], sources: [5, 64]}}
    class: matrix
    without: side_effects
    timing: tensor
  # ldmatrix and shfl
  - {match: anonymous_*, when: {registers: {results: [1, 4], sources: [1, 4]}}, class: ds_read, timing: shared}

opcodes:
  - {match: anonymous_*, class: other, traits: side_effects, timing: alu}
  # Memory
  - {match: [LD_GLOBAL_NC_*, LDU_*], class: vmem_read, traits: side_effects, without: load, timing: global}
  - {match: [LD_*, LDV_*], class: vmem_read, traits: load, timing: global}
  - {match: [ST_*, STV_*], class: vmem_write, traits: store, timing: global}
  - {match: "CP_ASYNC_C[AG]_*", class: vmem_read, traits: [load, store, lds_dma], timing: global}
  - {match: TMA_*G2S_*, class: vmem_read, traits: [load, store, side_effects, lds_dma], timing: global}
  - {match: [INT_PTX_*ATOM*, ATOM_*, TMA_*], class: vmem_write, traits: [load, store, side_effects], timing: global}
  - {match: PREFETCH*, class: vmem_read, traits: [load, store], timing: alu}
  # Synchronisation
  - {match: MBARRIER_PENDING_COUNT, class: valu, without: [load, store, side_effects]}
  - {match: [BARRIER_CTA_*, barrier_*, INT_BAR_*], class: barrier, traits: [load, store, side_effects], timing: branch}
  - match: ["CP_ASYNC_{,BULK_}{WAIT,COMMIT}_*", CP_ASYNC_MBARRIER_*, WGMMA_*, MBARRIER_*, mbar_*, INT_MEMBAR_*]
    class: wait
    traits: [load, store, side_effects]
    timing: alu
  - {match: INT_*FENCE_*, traits: [load, store]}
  - {match: [atomic_thread_fence_*, INT_*FENCE_*], class: wait, traits: side_effects, timing: alu}
  - {match: [VOTE_*, MATCH_*, INT_ELECT_*], class: valu, traits: [load, store], timing: alu}
  - {match: [ACTIVEMASK, "SREG_{CLOCK,GLOBALTIMER}*", Callseq_*], class: other, traits: [load, store, side_effects]}
  # Control flow
  - {match: [GOTO, Return, BRX_END], traits: no_fallthrough}
  - {match: BRX_*, traits: side_effects}
  - {match: [CBranch*, GOTO, Return, BRX_*], class: branch, traits: terminator, timing: branch}
  - {match: [CALL_PROTOTYPE, DECLARE_*, "*trap*inst", DYNAMIC_*, "STACK{SAVE,RESTORE}*", EXIT], class: other, traits: side_effects}
  - {match: CALL*, except: CALL_PROTOTYPE, class: branch, traits: [call, side_effects], timing: branch}
  # Arithmetic
  - {match: [cvta_*, "{ADD,SUB}CC*", "SETP_{,b}f16x2*"], class: valu, traits: side_effects, timing: alu}
  # LLVM 19 spells the moves IMOV and FMOV.
  - {match: [MOV_*_i, "[IF]MOV*ri"], traits: move_immediate}
  - match: "{,F,INT_NVVM_}{EX2,LG2,RCP,RSQRT,SQRT,SIN,COS,TANH,DIV}*"
    class: trans
    timing: special
  - match:
      - "{,F,S,U}{ABS,ADD,SUB,MUL,MAD,MAX,MIN,NEG,DIV,REM}*"
      - "{AND,OR,XOR,NOT,SHF,SHL,SRA,SRL,BFE,BFI,BMSK,BREV,CLZ,POPC,PRMT,SZEXT,SELP,SETP,TESTINF}*"
      - "{FMA,CVT,COPYSIGN,DOT,MOV,IMOV,FMOV,LEA_,ProxyReg,SREG_,INT_PTX_SREG_,INT_FNS_,isspace_}*"
      - INT_NVVM_{ADD,SUB,MUL,FMA,FMIN,MIXED,NEG,SAD}*
      - "{I32,I64,I128,V2I,V4I}*to*"
    class: valu
    timing: alu
