; A block writes a variable of its cluster's next block. Right: what the variable holds is generic.
; RUN: no
; ARGS: --arch sm_90
; LACKS: ld\.shared\.[bu]32
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@cursor = internal addrspace(3) global ptr undef, align 8

define ptx_kernel void @k(ptr %out) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @cursor, align 8
  %peer = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @cursor to ptr), i32 1)
  store ptr %out, ptr %peer, align 8
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  %p = load ptr, ptr addrspace(3) @cursor, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
