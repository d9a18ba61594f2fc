; Values made before a loop and stored in it cost a wave. Each release chooses otherwise which to move to their use.
; llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @sink_to_use(ptr addrspace(1) %p, i32 %n, i32 %m) #0 {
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
  %a12 = load volatile i32, ptr addrspace(1) %q
  %a13 = load volatile i32, ptr addrspace(1) %q
  %a14 = load volatile i32, ptr addrspace(1) %q
  %a15 = load volatile i32, ptr addrspace(1) %q
  %a16 = load volatile i32, ptr addrspace(1) %q
  %a17 = load volatile i32, ptr addrspace(1) %q
  %a18 = load volatile i32, ptr addrspace(1) %q
  %a19 = load volatile i32, ptr addrspace(1) %q
  %c0 = add i32 %a2, 6544
  %c1 = add i32 %a2, 1529
  %c2 = xor i32 %a10, %t
  %c3 = add i32 0, 1987
  %c4 = add i32 %a14, 5563
  %c5 = add i32 %a4, 6779
  %c6 = add i32 0, 487
  %c7 = add i32 0, 956
  %c8 = xor i32 %a19, %t
  %c9 = add i32 0, 9466
  %c10 = add i32 %a15, 3242
  %c11 = add i32 0, 9797
  %c12 = xor i32 %a6, %t
  %c13 = add i32 0, 3900
  %c14 = add i32 0, 5035
  %c15 = xor i32 %a9, %t
  %c16 = add i32 0, 6576
  %c17 = xor i32 %a15, %t
  %c18 = xor i32 %a17, %t
  %c19 = xor i32 %a6, %t
  %c20 = add i32 %a1, 4123
  %c21 = add i32 0, 7461
  %c22 = add i32 %a14, 9856
  %g0 = icmp sgt i32 %m, 0
  br label %l0
l0:
  %i0 = phi i32 [0, %e], [%j0, %l0]
  %v0_0 = load volatile i32, ptr addrspace(1) %q
  %v0_1 = load volatile i32, ptr addrspace(1) %q
  %v0_2 = load volatile i32, ptr addrspace(1) %q
  %v0_3 = load volatile i32, ptr addrspace(1) %q
  %v0_4 = load volatile i32, ptr addrspace(1) %q
  store volatile i32 %c16, ptr addrspace(1) %q
  store volatile i32 %c3, ptr addrspace(1) %q
  store volatile i32 %c13, ptr addrspace(1) %q
  store volatile i32 %c13, ptr addrspace(1) %q
  store volatile i32 %c6, ptr addrspace(1) %q
  store volatile i32 %c10, ptr addrspace(1) %q
  %w0_0 = mul i32 %v0_0, %a7
  store volatile i32 %w0_0, ptr addrspace(1) %q
  %w0_1 = mul i32 %v0_1, %a19
  store volatile i32 %w0_1, ptr addrspace(1) %q
  %w0_2 = mul i32 %v0_2, %a8
  store volatile i32 %w0_2, ptr addrspace(1) %q
  %w0_3 = mul i32 %v0_3, %a9
  store volatile i32 %w0_3, ptr addrspace(1) %q
  %w0_4 = mul i32 %v0_4, %a5
  store volatile i32 %w0_4, ptr addrspace(1) %q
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
  store volatile i32 %a12, ptr addrspace(1) %q
  store volatile i32 %a13, ptr addrspace(1) %q
  store volatile i32 %a14, ptr addrspace(1) %q
  store volatile i32 %a15, ptr addrspace(1) %q
  store volatile i32 %a16, ptr addrspace(1) %q
  store volatile i32 %a17, ptr addrspace(1) %q
  store volatile i32 %a18, ptr addrspace(1) %q
  store volatile i32 %a19, ptr addrspace(1) %q
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,256"  }
