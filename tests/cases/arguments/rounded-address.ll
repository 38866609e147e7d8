; Rounds an address within an argument down, and reads there. Right: it compiles, where LLVM 22 crashes.
; EXPECT: stack=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([8 x i32]) align 8 %a, i32 %n) {
  %inside = getelementptr i8, ptr %a, i64 19
  %rounded = call ptr @llvm.ptrmask.p0.i64(ptr %inside, i64 -8)
  %i = and i32 %n, 1
  %at = getelementptr i32, ptr %rounded, i32 %i
  %v = load i32, ptr %at, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
