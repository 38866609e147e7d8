; One variable's address plus a distance is stored, and loaded as a pointer to another. Right: that other is read again.
; HAS: ld\.global\.b32\s+%r\d+, \[b\]
target triple = "nvptx64-nvidia-cuda"
@a = internal addrspace(1) global [4 x i32] zeroinitializer, align 4
@b = internal addrspace(1) global [4 x i32] zeroinitializer, align 4

define ptx_kernel void @k(ptr %o, ptr %cell) {
  %ia = ptrtoint ptr addrspace(1) @a to i64
  %ib = ptrtoint ptr addrspace(1) @b to i64
  %d0 = sub i64 %ib, %ia
  store volatile i64 %d0, ptr %cell
  %d = load volatile i64, ptr %cell
  %s = add i64 %ia, %d
  store i64 %s, ptr %cell
  %p = load ptr addrspace(1), ptr %cell
  store i32 1, ptr addrspace(1) @b
  store i32 2, ptr addrspace(1) %p
  %v = load i32, ptr addrspace(1) @b
  store i32 %v, ptr %o
  ret void
}
