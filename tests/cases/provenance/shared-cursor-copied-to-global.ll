; A shared address is copied from a shared variable to global memory, in two halves. Right: what is loaded from there is generic.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@cursor = internal addrspace(3) global ptr undef, align 8

define ptx_kernel void @k(ptr %out, ptr %box) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @cursor, align 8
  %low = load volatile i32, ptr addrspace(3) @cursor, align 8
  %from = getelementptr inbounds i8, ptr addrspace(3) @cursor, i32 4
  %high = load volatile i32, ptr addrspace(3) %from, align 4
  store i32 %low, ptr %box, align 8
  %to = getelementptr inbounds i8, ptr %box, i32 4
  store i32 %high, ptr %to, align 4
  %p = load volatile ptr, ptr %box, align 8
  store ptr null, ptr %box, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
