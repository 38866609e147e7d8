; Takes a loaded value of 128 bytes apart, writes its source, then puts it together and stores it.
; Right: the value is as it was loaded.
; LACKS: \.b8
target triple = "nvptx64-nvidia-cuda"
%T = type {[16 x i32], [16 x i32]}

define ptx_kernel void @k(ptr %p, ptr %o) {
  %w = load %T, ptr %p
  %e = extractvalue %T %w, 0
  %f = extractvalue %T %w, 1
  store i32 77, ptr %p
  %x = insertvalue %T poison, [16 x i32] %e, 0
  %y = insertvalue %T %x, [16 x i32] %f, 1
  store %T %y, ptr %o
  ret void
}
