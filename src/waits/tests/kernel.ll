; A loop that stages a tile through LDS and multiplies it.
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [512 x <4 x half>] poison

define amdgpu_kernel void @multiply(ptr addrspace(1) %a, ptr addrspace(1) %c, i32 %steps) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %other = xor i32 %lane, 1
  %own.a = getelementptr [2 x <4 x half>], ptr addrspace(3) @tile, i32 %lane
  %own.b = getelementptr <4 x half>, ptr addrspace(3) %own.a, i32 1
  %next.a = getelementptr [2 x <4 x half>], ptr addrspace(3) @tile, i32 %other
  %next.b = getelementptr <4 x half>, ptr addrspace(3) @tile, i32 %other
  br label %loop

loop:
  %step = phi i32 [ 0, %entry ], [ %following, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %sum.2, %loop ]
  %from.a = getelementptr <4 x half>, ptr addrspace(1) %a, i32 %step
  %from.b = getelementptr [64 x <4 x half>], ptr addrspace(1) %from.a, i32 %lane
  %from.c = getelementptr <4 x half>, ptr addrspace(1) %from.b, i32 32
  %loaded.a = load <4 x half>, ptr addrspace(1) %from.b
  %loaded.b = load <4 x half>, ptr addrspace(1) %from.c
  store <4 x half> %loaded.a, ptr addrspace(3) %own.a
  store <4 x half> %loaded.b, ptr addrspace(3) %own.b
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %x = load <4 x half>, ptr addrspace(3) %next.a
  %y = load <4 x half>, ptr addrspace(3) %next.b
  %sum.1 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %x, <4 x half> %x, <4 x float> %sum, i32 0, i32 0, i32 0)
  %sum.2 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %x, <4 x half> %y, <4 x float> %sum.1, i32 0, i32 0, i32 0)
  %following = add i32 %step, 1
  %more = icmp slt i32 %following, %steps
  br i1 %more, label %loop, label %exit

exit:
  %to = getelementptr <4 x float>, ptr addrspace(1) %c, i32 %lane
  store <4 x float> %sum.2, ptr addrspace(1) %to
  ret void
}
