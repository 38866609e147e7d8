; A first-class struct holds a vector of i1. Right: it is read as llc reads it, a byte for each lane.
; HAS: \.align 4 \.b8 k_param_1\[8\][\s\S]*(ld\.param\.b32\s[^;]*\[k_param_1\+4\]|\[k_param_1\+6\])
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, { i32, <4 x i1> } %s) {
  %flags = extractvalue { i32, <4 x i1> } %s, 1
  %third = extractelement <4 x i1> %flags, i32 2
  %wide = zext i1 %third to i32
  store i32 %wide, ptr %out, align 4
  ret void
}
