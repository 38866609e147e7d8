; A table holds the generic address of a variable in constant space, under the OpenCL triple.
; Right: the initial value converts it. LLVM prints the bare offset.
; HAS: generic\(g2\)
target triple = "nvptx64-nvidia-nvcl"
@g2 = internal addrspace(4) global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@g3 = addrspace(1) global [1 x ptr] [ptr addrspacecast (ptr addrspace(4) @g2 to ptr)]
define ptx_kernel void @k(ptr %out) {
  %p = load ptr, ptr addrspace(1) @g3
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

