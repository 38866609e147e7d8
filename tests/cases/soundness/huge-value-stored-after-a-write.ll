; A value too large for registers is loaded, its source is changed, and it is stored.
; Right: it waits in a stack slot.
; EXPECT: generic=0 local>=2
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %row, ptr %out) {
  %old = load [528 x i32], ptr %row, align 16
  store i32 7, ptr %row, align 16
  store [528 x i32] %old, ptr %out, align 16
  ret void
}
