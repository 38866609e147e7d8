; One lane hands its index to all, in inline asm. Right: ld.param, since the warp reads one address.
; EXPECT: generic=0 cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([32 x float]) align 4 %table, ptr %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %index = call i32 asm sideeffect "shfl.sync.idx.b32 $0, $1, 3, 31, -1;", "=r,r"(i32 %lane)
  %i = and i32 %index, 31
  %at = getelementptr inbounds float, ptr %table, i32 %i
  %v = load float, ptr %at, align 4
  %to = getelementptr inbounds float, ptr %out, i32 %lane
  store float %v, ptr %to, align 4
  ret void
}
