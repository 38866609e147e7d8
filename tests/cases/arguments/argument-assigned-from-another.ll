; Overwrites one argument with another on one path, then indexes it. Right: a choice between the two parameters, and no copy.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([16 x i32]) align 4 %a, ptr byval([16 x i32]) align 4 %b, i32 %n) {
entry:
  %keep = icmp eq i32 %n, 0
  br i1 %keep, label %read, label %assign
assign:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a, ptr align 4 %b, i64 64, i1 false)
  br label %read
read:
  %element = getelementptr inbounds i32, ptr %a, i32 %n
  %v = load i32, ptr %element, align 4
  store i32 %v, ptr %out, align 4
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr,ptr,i64,i1)
