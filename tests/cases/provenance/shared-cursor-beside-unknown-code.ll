; Code from elsewhere may call back into a function that writes an internal shared variable. Right: what it holds is generic.
; RUN: no
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@cursor = internal addrspace(3) global ptr undef, align 8

define ptx_kernel void @k(ptr %out) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @cursor, align 8
  call void @elsewhere()
  %p = load ptr, ptr addrspace(3) @cursor, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}

define void @callback(ptr %p) {
  store ptr %p, ptr addrspace(3) @cursor, align 8
  ret void
}

declare void @elsewhere()
