; A shared variable's address goes through global memory, and is written through. Right: what it holds is generic.
; EXPECT: generic=2
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@cursor = internal addrspace(3) global ptr undef, align 8

define ptx_kernel void @k(ptr %out, ptr noalias %box) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @cursor, align 8
  store ptr addrspacecast (ptr addrspace(3) @cursor to ptr), ptr %box, align 8
  %to = load volatile ptr, ptr %box, align 8
  store ptr null, ptr %box, align 8
  store ptr %out, ptr %to, align 8
  %p = load ptr, ptr addrspace(3) @cursor, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
