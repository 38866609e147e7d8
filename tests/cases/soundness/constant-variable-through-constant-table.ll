; A table in constant space holds the address of a constant in global memory, which LLVM reads with .nc.
; Right: it compiles.
; HAS: ld\.global
target triple = "nvptx64-nvidia-cuda"
@g = internal addrspace(1) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@t = internal addrspace(4) constant [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @g to ptr)]

define ptx_kernel void @k(ptr %o, i64 %n) {
  %m = and i64 %n, 3
  %p = load ptr, ptr addrspace(4) @t
  %q = getelementptr i32, ptr %p, i64 %m
  %v = load i32, ptr %q
  store i32 %v, ptr %o
  ret void
}
