; A volatile and an atomic load of a constant variable. Right: both keep their order, and neither is .nc.
; EXPECT: nc=0 generic=0
; HAS: ld\.volatile\.global
target triple = "nvptx64-nvidia-cuda"
@g = addrspace(1) constant [2 x i32] [i32 1, i32 2]
define ptx_kernel void @k(ptr %out, i32 %i) {
  %p = getelementptr i32, ptr addrspace(1) @g, i32 %i
  %v = load volatile i32, ptr addrspace(1) %p
  %w = load atomic i32, ptr addrspace(1) %p monotonic, align 4
  %s = add i32 %v, %w
  store i32 %s, ptr %out
  ret void
}

