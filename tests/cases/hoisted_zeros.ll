; The accumulator's zeros belong to the phi in the IR, and are written before the loop.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <4 x half> %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %c = phi <32 x float> [ zeroinitializer, %entry ], [ %d, %loop ]
  %e = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x4f16(<4 x half> %a, <4 x half> %a, <32 x float> %c, i32 0, i32 0, i32 0)
  %x = extractelement <32 x float> %e, i32 0
  %y = fmul float %x, %x
  %d = insertelement <32 x float> %e, float %y, i32 0
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 30, i32 0)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  store <32 x float> %d, ptr addrspace(1) %out
  ret void
}
