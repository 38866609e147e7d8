; The address of a function is frozen in the block that also calls it, as a stored field may be.
; Right: it compiles, and the direct call stays direct.
; ARGS: -O0
; HAS: call\.uni \(retval0\), seven
target triple = "nvptx64-nvidia-cuda"

define i32 @seven() noinline {
  ret i32 7
}

define ptx_kernel void @k(ptr %out) {
  %slot = alloca ptr
  %address = freeze ptr @seven
  store volatile ptr %address, ptr %slot
  %loaded = load volatile ptr, ptr %slot
  %a = call i32 %loaded()
  %b = call i32 @seven()
  %sum = add i32 %a, %b
  store i32 %sum, ptr %out
  ret void
}
