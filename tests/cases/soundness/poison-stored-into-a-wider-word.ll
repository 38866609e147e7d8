; Writes a slot as one 64-bit word, puts poison in its low half, and copies it into a table.
; Right: the high half is still 5.
; HAS: \b(5|21474836480)\b
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %n) {
  %table = alloca [2 x [2 x i32]], align 8
  %slot = alloca [8 x i8], align 4
  store i64 21474836480, ptr %slot, align 4
  store i32 poison, ptr %slot, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %table, ptr align 4 %slot, i64 8, i1 false)
  %second = getelementptr i8, ptr %table, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %second, ptr align 4 %slot, i64 8, i1 false)
  %row = and i32 %n, 1
  %high = getelementptr [2 x i32], ptr %table, i32 %row, i32 1
  %v = load i32, ptr %high
  store i32 %v, ptr %out
  ret void
}
