; Writes a slot as two 64-bit words, puts poison in the low half of one, and copies both into a table.
; Right: the high half is still 5.
; HAS: \b(5|21474836480)\b
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i64 %x, i32 %n) {
  %table = alloca [2 x [2 x i32]], align 8
  %slot = alloca [16 x i8], align 4
  store i64 %x, ptr %slot, align 4
  %second = getelementptr i8, ptr %slot, i64 8
  store i64 21474836480, ptr %second, align 4
  store i32 poison, ptr %second, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %table, ptr align 4 %slot, i64 16, i1 false)
  store i32 %n, ptr %second, align 4
  %row = and i32 %n, 1
  %high = getelementptr [2 x i32], ptr %table, i32 %row, i32 1
  %v = load i32, ptr %high
  store i32 %v, ptr %out
  ret void
}
