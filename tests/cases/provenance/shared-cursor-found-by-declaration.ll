; A pure function from elsewhere may return a shared variable's address. Right: the store may hit it, so what it holds is generic.
; RUN: no
; EXPECT: generic=2
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@cursor = addrspace(3) global ptr undef, align 8

define ptx_kernel void @k(ptr %out) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @cursor, align 8
  %to = call ptr @find()
  store ptr %out, ptr %to, align 8
  %p = load ptr, ptr addrspace(3) @cursor, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}

declare ptr @find() memory(none)
