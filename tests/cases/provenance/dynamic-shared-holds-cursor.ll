; Dynamic shared memory holds a shared pointer, and a global one beside it. Right: the first is followed as shared.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@pool = external addrspace(3) global [0 x i8], align 8

define ptx_kernel void @k(ptr %out) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @pool, align 8
  %next = getelementptr inbounds i8, ptr addrspace(3) @pool, i32 8
  store ptr %out, ptr addrspace(3) %next, align 8
  %p = load ptr, ptr addrspace(3) @pool, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
