; Constants and sums are made before a loop and stored in it. LLVM 20 moves only the constants to their use.
; llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @sink_constants(ptr addrspace(1) %p, i32 %n) #0 {
e:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %t
  %a0 = load volatile i32, ptr addrspace(1) %q
  %a1 = load volatile i32, ptr addrspace(1) %q
  %a2 = load volatile i32, ptr addrspace(1) %q
  %a3 = load volatile i32, ptr addrspace(1) %q
  %a4 = load volatile i32, ptr addrspace(1) %q
  %a5 = load volatile i32, ptr addrspace(1) %q
  %a6 = load volatile i32, ptr addrspace(1) %q
  %a7 = load volatile i32, ptr addrspace(1) %q
  %a8 = load volatile i32, ptr addrspace(1) %q
  %a9 = load volatile i32, ptr addrspace(1) %q
  %a10 = load volatile i32, ptr addrspace(1) %q
  %a11 = load volatile i32, ptr addrspace(1) %q
  %c1 = add i32 %a7, 6319
  %c2 = add i32 %a1, 8093
  %c5 = add i32 %a4, 3848
  %c7 = xor i32 %a0, %t
  %c10 = add i32 %a6, 575
  %c12 = xor i32 %a8, %t
  br label %l0
l0:
  %i0 = phi i32 [0, %e], [%j0, %l0]
  %v0_0 = load volatile i32, ptr addrspace(1) %q
  %v0_1 = load volatile i32, ptr addrspace(1) %q
  store volatile i32 %c10, ptr addrspace(1) %q
  store volatile i32 6486, ptr addrspace(1) %q
  store volatile i32 %c7, ptr addrspace(1) %q
  store volatile i32 134, ptr addrspace(1) %q
  store volatile i32 8217, ptr addrspace(1) %q
  store volatile i32 1774, ptr addrspace(1) %q
  store volatile i32 %c12, ptr addrspace(1) %q
  store volatile i32 6345, ptr addrspace(1) %q
  store volatile i32 8970, ptr addrspace(1) %q
  %w0_0 = mul i32 %v0_0, %a2
  store volatile i32 %w0_0, ptr addrspace(1) %q
  %w0_1 = mul i32 %v0_1, %a10
  store volatile i32 %w0_1, ptr addrspace(1) %q
  %j0 = add i32 %i0, 1
  %d0 = icmp slt i32 %j0, %n
  br i1 %d0, label %l0, label %x0
x0:
  store volatile i32 %a0, ptr addrspace(1) %q
  store volatile i32 %a1, ptr addrspace(1) %q
  store volatile i32 %a2, ptr addrspace(1) %q
  store volatile i32 %a3, ptr addrspace(1) %q
  store volatile i32 %a4, ptr addrspace(1) %q
  store volatile i32 %a5, ptr addrspace(1) %q
  store volatile i32 %a6, ptr addrspace(1) %q
  store volatile i32 %a7, ptr addrspace(1) %q
  store volatile i32 %a8, ptr addrspace(1) %q
  store volatile i32 %a9, ptr addrspace(1) %q
  store volatile i32 %a10, ptr addrspace(1) %q
  store volatile i32 %a11, ptr addrspace(1) %q
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,256" }
