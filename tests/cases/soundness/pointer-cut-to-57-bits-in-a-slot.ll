; Two words of an argument are read as pointers, cut to 57 bits and stored in a slot. An i57 takes
; 8 bytes too, but the slot does not hold the argument's bytes. Right: the top 7 bits are cleared.
; HAS: 144115188075855871
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @low_bits(ptr %o, i32 %i, ptr byval([2 x i64]) align 8 %a) {
  %s = alloca [2 x i64], align 8
  %p = load ptr, ptr %a
  %t = ptrtoint ptr %p to i57
  store i57 %t, ptr %s
  %a1 = getelementptr i8, ptr %a, i64 8
  %s1 = getelementptr i8, ptr %s, i64 8
  %p1 = load ptr, ptr %a1
  %t1 = ptrtoint ptr %p1 to i57
  store i57 %t1, ptr %s1
  %m = and i32 %i, 1
  %q = getelementptr inbounds i64, ptr %s, i32 %m
  %v = load i57, ptr %q
  %z = zext i57 %v to i64
  store i64 %z, ptr %o
  ret void
}
