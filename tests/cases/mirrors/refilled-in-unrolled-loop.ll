; One temporary is filled from the argument several times, in one block and in others. Right: no slot.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([16 x i32]) align 4 %a, ptr %out, i32 %i, i32 %j) {
entry:
  %t = alloca [16 x i32], align 4
  %x = and i32 %i, 15
  %y = and i32 %j, 15
  %x.at = getelementptr inbounds i32, ptr %t, i32 %x
  %y.at = getelementptr inbounds i32, ptr %t, i32 %y
  %c = icmp ult i32 %i, %j
  br i1 %c, label %twice, label %once
twice:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %t, ptr align 4 %a, i64 64, i1 false)
  %u = load i32, ptr %x.at
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %t, ptr align 4 %a, i64 64, i1 false)
  %v = load i32, ptr %y.at
  %d = sub i32 %u, %v
  store i32 %d, ptr %out
  ret void
once:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %t, ptr align 4 %a, i64 64, i1 false)
  %w = load i32, ptr %y.at
  store i32 %w, ptr %out
  ret void
}
