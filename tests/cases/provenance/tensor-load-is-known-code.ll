; A bulk tensor load writes only shared memory, though LLVM's declaration of it may write anything.
; Right: the restrict input keeps the .nc that llc gives it.
; RUN: no
; ARGS: --arch sm_90
; EXPECT: nc>=1 stack=0
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [256 x float] undef, align 128
@arrived = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @fetch(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %map, ptr noalias readonly %rows, ptr noalias %out) {
  %row = load i32, ptr %rows
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.1d(ptr addrspace(3) @tile, ptr addrspace(3) @arrived, ptr %map, i32 %row, i64 0, i1 false)
  store i32 %row, ptr %out
  ret void
}
