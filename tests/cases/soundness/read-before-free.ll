; Reads a restrict heap node, frees it, and writes a new allocation that may be the same bytes. Right: a coherent load.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"

declare void @free(ptr)
declare ptr @malloc(i64)

define ptx_kernel void @recycle(ptr noalias %out, ptr noalias %node, ptr noalias %fresh) {
  %v = load i32, ptr %node, align 4
  call void @free(ptr %node)
  %new = call ptr @malloc(i64 4)
  store i32 -1, ptr %new, align 4
  store ptr %new, ptr %fresh, align 8
  store i32 %v, ptr %out, align 4
  ret void
}
