; A weak function passes its slot to a helper's atomic. Right: the helper tests for local memory.
; HAS: isspacep\.local
target triple = "nvptx64-nvidia-cuda"

define internal i32 @g(ptr %p) noinline {
  %v = atomicrmw add ptr %p, i32 1 monotonic
  ret i32 %v
}

define weak i32 @f(i32 %x) noinline {
  %s = alloca i32
  store i32 %x, ptr %s
  %v = call i32 @g(ptr %s)
  %w = load i32, ptr %s
  %r = add i32 %v, %w
  ret i32 %r
}

define ptx_kernel void @k(ptr %o, i32 %n) {
  %v = call i32 @f(i32 %n)
  store i32 %v, ptr %o
  ret void
}
