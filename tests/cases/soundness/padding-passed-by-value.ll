; A union is passed by value under the type of one member, so another's data lies in the padding,
; in the upper bits of a bool, and after a vector of three.
; Right: the callee gets every byte, in parameters of the same size and alignment.
; HAS: \.param \.align 8 \.b8 padded_param_0\[24\]
; HAS: \.param \.align 16 \.b8 short_param_0\[16\]
; LACKS: st\.param\.b16
target triple = "nvptx64-nvidia-cuda"

%Padded = type { i8, i32, i16, i64 }

define i64 @padded(ptr byval(%Padded) align 8 %u, i64 %i) noinline {
  store i8 7, ptr %u
  %at = getelementptr i64, ptr %u, i64 %i
  %word = load i64, ptr %at
  ret i64 %word
}

define i64 @short(ptr byval(<3 x float>) align 16 %u, ptr byval([8 x i1]) align 8 %flags) noinline {
  store i8 7, ptr %u
  store i8 7, ptr %flags
  %at = getelementptr i64, ptr %u, i64 1
  %word = load i64, ptr %at
  %bits = load i64, ptr %flags
  %both = xor i64 %word, %bits
  ret i64 %both
}

define ptx_kernel void @unions(ptr align 16 %in, ptr noalias %out, i1 %second) {
  %i = zext i1 %second to i64
  %a = call i64 @padded(ptr byval(%Padded) align 8 %in, i64 %i)
  %b = call i64 @short(ptr byval(<3 x float>) align 16 %in, ptr byval([8 x i1]) align 8 %in)
  %sum = add i64 %a, %b
  store i64 %sum, ptr %out
  ret void
}
