; Reads a restrict node, whose address a helper frees after a trip through memory. Right: a coherent load.
; HAS: ld\.global\.b32
target triple = "nvptx64-nvidia-cuda"

declare void @free(ptr)

define internal void @release(ptr %cell) noinline {
  %node = load ptr, ptr %cell, align 8
  call void @free(ptr %node)
  ret void
}

define ptx_kernel void @k(ptr noalias %out, ptr noalias %node, ptr noalias %cell) {
  %v = load i32, ptr %node, align 4
  store ptr %node, ptr %cell, align 8
  call void @release(ptr %cell)
  store i32 %v, ptr %out, align 4
  ret void
}
