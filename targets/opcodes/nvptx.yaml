extends: [opcodes/generic]
inline_asm:
  - {match: [mma.*, wmma.mma.*, wgmma.mma_async.*], class: matrix, traits: wmma, timing: tensor}
  - {match: [ldmatrix.*, ld.shared*], class: ds_read, traits: [ds, load], timing: shared}
  - {match: [stmatrix.*, st.shared*], class: ds_write, traits: [ds, store], timing: shared}
  - {match: ["cp.async.{wait,commit}_*", "cp.async.bulk.{wait,commit}_*", "wgmma.{wait,commit,fence}*"], class: wait, traits: side_effects, timing: alu}
  - {match: cp.async.*, class: vmem_read, traits: [flat, global, lds_dma, load, store], timing: global}
  - {match: ld.*, class: vmem_read, traits: [flat, global, load], timing: global}
  - {match: st.*, class: vmem_write, traits: [flat, global, store], timing: global}
  - {match: "{ex2,lg2,rcp,rsqrt,sqrt,sin,cos,tanh}.*", class: trans, traits: [valu, trans], timing: special}
opcodes:
  - {match: ["LD{,V}_*"], class: vmem_read, traits: [flat, global, load], timing: global}
  - {match: ["ST{,V}_*"], class: vmem_write, traits: [flat, global, store], timing: global}
  - {match: BARRIER*, class: barrier, traits: side_effects, timing: branch}
  - {match: "CP_ASYNC_{WAIT,COMMIT}*", class: wait, traits: side_effects, timing: alu}
  - {match: [CBranch*, GOTO, Return], class: branch, traits: terminator, timing: branch}
  - {match: ["{ADD,AND,BFE,CVT,FADD,FMA,I32,INT_PTX,MAD,MOV,MUL,OR,SELP,SETP,SHL,SRL,V2I,XOR}*"], class: valu, traits: valu, timing: alu}
