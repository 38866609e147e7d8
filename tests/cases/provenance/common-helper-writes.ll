; A helper of two kernels writes an argument and a variable. Right: neither kernel reads those with .nc.
; EXPECT: generic=0 nc=0
target triple = "nvptx64-nvidia-cuda"

@count = internal addrspace(1) global i32 0, align 4

define internal void @set(ptr %p) noinline {
  store i32 1, ptr %p, align 4
  store i32 2, ptr addrspace(1) @count, align 4
  ret void
}

define ptx_kernel void @first(ptr noalias %in, ptr noalias %out) {
  call void @set(ptr %in)
  %v = load i32, ptr %in, align 4
  %w = load i32, ptr addrspace(1) @count, align 4
  %sum = add i32 %v, %w
  store i32 %sum, ptr %out, align 4
  ret void
}

define ptx_kernel void @second(ptr noalias %in, ptr noalias %out) {
  call void @set(ptr %in)
  %v = load i32, ptr %in, align 4
  %w = load i32, ptr addrspace(1) @count, align 4
  %sum = add i32 %v, %w
  store i32 %sum, ptr %out, align 4
  ret void
}
