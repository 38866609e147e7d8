; One lane hands its index to all. Right: ld.param, since the warp reads one address.
; EXPECT: generic=0 cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([32 x float]) align 4 %table, ptr %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %index = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %lane, i32 3, i32 31)
  %i = and i32 %index, 31
  %at = getelementptr inbounds float, ptr %table, i32 %i
  %v = load float, ptr %at, align 4
  %to = getelementptr inbounds float, ptr %out, i32 %lane
  store float %v, ptr %to, align 4
  ret void
}
