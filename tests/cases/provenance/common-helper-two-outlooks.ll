; Two kernels call a helper alike, and one then writes what it read. Right: two versions, one with .nc.
; EXPECT: generic=0 nc=1
; HAS: ld\.global\.b32
target triple = "nvptx64-nvidia-cuda"

define internal i32 @get(ptr %p) noinline {
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

define ptx_kernel void @reads(ptr noalias %in, ptr noalias %out) {
  %v = call i32 @get(ptr %in)
  store i32 %v, ptr %out, align 4
  ret void
}

define ptx_kernel void @updates(ptr noalias %data) {
  %v = call i32 @get(ptr %data)
  %next = add i32 %v, 1
  store i32 %next, ptr %data, align 4
  ret void
}
