; A shared variable is given a shared address, and through a select perhaps a global one. Right: a generic load.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@cursor = internal addrspace(3) global ptr undef, align 8
@spare = internal addrspace(3) global ptr undef, align 8

define ptx_kernel void @k(ptr %out, i1 %c) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @cursor, align 8
  %to = select i1 %c, ptr addrspacecast (ptr addrspace(3) @cursor to ptr), ptr addrspacecast (ptr addrspace(3) @spare to ptr)
  store ptr %out, ptr %to, align 8
  %p = load ptr, ptr addrspace(3) @cursor, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
