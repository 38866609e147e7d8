; A struct of over 256 words is written in a loop, in a kernel that starts with an alloca. Right: it compiles.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @accumulate(ptr %out, ptr byval([320 x i32]) align 4 %table, i32 %count, i32 %j) {
entry:
  %steps = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %steps, ptr align 4 %out, i64 16, i1 false)
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %m = and i32 %n, 3
  %step.at = getelementptr inbounds i32, ptr %steps, i32 %m
  %step = load i32, ptr %step.at, align 4
  %at = getelementptr inbounds i32, ptr %table, i32 %n
  store i32 %step, ptr %at, align 4
  %next = add nuw nsw i32 %n, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %read.at = getelementptr inbounds i32, ptr %table, i32 %j
  %v = load i32, ptr %read.at, align 4
  %result = getelementptr inbounds i8, ptr %out, i64 16
  store i32 %v, ptr %result, align 4
  ret void
}
