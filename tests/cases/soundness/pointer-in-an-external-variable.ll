; A pointer comes from a variable that another module defines, perhaps as the address of a constant.
; Right: the load through it is generic.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@current = external addrspace(1) global ptr

define ptx_kernel void @k(ptr %out) {
  %p = load ptr, ptr addrspace(1) @current, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
