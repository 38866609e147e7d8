; %src is set only on the path that fills the slot from it. The other path stores constants.
; Right: on that path nothing is read through %src, whose register was never written.
; LACKS: ld\.param\.b32\s+%r\d+, \[%rd\d+\];\s+setp\.eq\.b64
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([8 x i32]) align 4 %s, ptr %out, i32 %n, i32 %j) {
entry:
  %slot = alloca [8 x i32], align 4
  %ok = icmp sgt i32 %n, 2
  br i1 %ok, label %a, label %b
a:
  %i = and i32 %n, 4
  %row = getelementptr inbounds i32, ptr %s, i32 %i
  br label %b
b:
  %src = phi ptr [%row, %a], [undef, %entry]
  br i1 %ok, label %fill, label %dflt
fill:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %src, i64 16, i1 false)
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
