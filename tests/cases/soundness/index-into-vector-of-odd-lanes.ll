; The lanes of a <4 x i24> lie 3 bytes apart, though an i24 on its own takes 4.
; Right: lane 2 starts at byte 6, so the load sees the store and %out gets %v.
; LACKS: ld\.param\.b8\s+%\w+, \[lanes_param_0\+6\]
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @lanes(ptr byval([16 x i8]) align 16 %a, ptr %out, i8 %v) {
  %lane = getelementptr <4 x i24>, ptr %a, i64 0, i64 2
  store i8 %v, ptr %lane
  %at = getelementptr i8, ptr %a, i64 6
  %x = load i8, ptr %at
  store i8 %x, ptr %out
  ret void
}
