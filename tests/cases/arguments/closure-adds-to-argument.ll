; A helper adds atomically to a by-value argument through a closure. Right: the argument is copied.
; EXPECT: stack>=128 cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define internal void @body(ptr %closure, ptr %out, i32 %i) noinline {
  %table = load ptr, ptr %closure, align 8
  %at = getelementptr inbounds i32, ptr %table, i32 %i
  %old = atomicrmw add ptr %at, i32 1 monotonic
  ret void
}

define ptx_kernel void @k(ptr byval([32 x i32]) align 4 %a, ptr %out, i32 %n) {
  %closure = alloca ptr, align 8
  store ptr %a, ptr %closure, align 8
  %i = and i32 %n, 1
  call void @body(ptr %closure, ptr %out, i32 %i)
  %first = load i32, ptr %a, align 4
  store i32 %first, ptr %out, align 4
  ret void
}
