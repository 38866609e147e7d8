; %row is poison when %i is negative, and is then never used: the slot gets constants instead.
; Right: on that path nothing is read through %row, which lies far below the parameter.
; LACKS: ld\.param\.b32\s+%r\d+, \[%rd\d+\];\s+setp\.eq\.b64
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([4 x [4 x i32]]) align 4 %s, ptr %out, i32 %n, i32 %j) {
entry:
  %slot = alloca [4 x i32], align 4
  %m = sub i32 2, %n
  %i = call i32 @llvm.smin.i32(i32 %m, i32 3)
  %w = sext i32 %i to i64
  %row = getelementptr inbounds nuw [4 x i32], ptr %s, i64 %w
  %ok = icmp sge i32 %i, 0
  br i1 %ok, label %fill, label %dflt
fill:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %row, i64 16, i1 false)
  br label %join
dflt:
  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr %slot, align 4
  br label %join
join:
  %jj = and i32 %j, 3
  %p = getelementptr inbounds i32, ptr %slot, i32 %jj
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
