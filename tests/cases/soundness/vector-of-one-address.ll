; An offset into an argument is computed as a vector of one lane, and cast to a pointer.
; Right: it compiles, and the second word is read.
; HAS: st\.global\.b32
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([16 x i32]) align 4 %a) {
  %lanes = getelementptr i32, ptr %a, <1 x i32> <i32 1>
  %second = bitcast <1 x ptr> %lanes to ptr
  %value = load i32, ptr %second
  store i32 %value, ptr %out
  ret void
}
