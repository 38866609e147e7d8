; The bits of a shared address are stored as a global pointer, which is never used as one. Right: the pointer read back stays generic.
; LACKS: ld\.global\.b32
target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [4 x i32] undef, align 4

define ptx_kernel void @k(ptr %out, ptr %from, ptr %box) {
  store i32 7, ptr addrspace(3) @tile
  %word = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %bits = inttoptr i64 %word to ptr addrspace(1)
  store volatile ptr addrspace(1) %bits, ptr %box
  %p = load volatile ptr, ptr %box
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
