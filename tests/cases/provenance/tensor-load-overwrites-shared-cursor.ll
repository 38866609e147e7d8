; A bulk tensor load overwrites a shared pointer. Right: a generic load.
; RUN: no
; ARGS: --arch sm_90
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@rows = internal addrspace(3) global [16 x ptr] undef, align 128
@arrived = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @k(ptr %map, ptr %out) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @rows, align 8
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.1d(ptr addrspace(3) @rows, ptr addrspace(3) @arrived, ptr %map, i32 0, i64 0, i1 false)
  %p = load ptr, ptr addrspace(3) @rows, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
