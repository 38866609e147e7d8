; A slot is filled from inside one of two arguments. That offset can move above the phi.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([8 x i32]) align 4 %a, ptr byval([8 x i32]) align 4 %b, ptr %out, i32 %n) {
entry:
  %slot = alloca [4 x i32]
  %negative = icmp slt i32 %n, 0
  br i1 %negative, label %other, label %join
other:
  br label %join
join:
  %chosen = phi ptr [ %a, %entry ], [ %b, %other ]
  %half = getelementptr i8, ptr %chosen, i64 16
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %half, i64 16, i1 false)
  %index = and i32 %n, 3
  %at = getelementptr i32, ptr %slot, i32 %index
  %v = load i32, ptr %at
  store i32 %v, ptr %out
  ret void
}
