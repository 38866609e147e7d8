; Passes part of a written argument by value, with no align on the call. Right: the copy is as aligned as the callee's parameter.
; HAS: \.local \.align (8|16) \.b8\s+__local_depot
; HAS: \.param \.align 8 \.b8\s+param0\[16\]
; LACKS: \bld\S*\.[bu]8\s
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([8 x i64]) align 8 %a, i32 %i) {
  %ii = and i32 %i, 7
  %q0 = getelementptr inbounds i8, ptr %a, i64 13
  %q = getelementptr inbounds i8, ptr %q0, i32 %ii
  store i8 9, ptr %q
  %p = getelementptr inbounds i8, ptr %a, i64 16
  %r = call i64 @f(ptr byval([2 x i64]) %p)
  store i64 %r, ptr %out
  ret void
}

define weak i64 @f(ptr byval([2 x i64]) align 8 %p) noinline {
  %v = load i64, ptr %p
  ret i64 %v
}

