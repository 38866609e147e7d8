; The address of a 30,000-byte argument escapes, so it is copied. Right: a loop, which compiles at once, not 30,000 loads.
; HAS: \bbra\b
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([30000 x i8]) align 1 %a) {
  store volatile ptr %a, ptr %out
  ret void
}

