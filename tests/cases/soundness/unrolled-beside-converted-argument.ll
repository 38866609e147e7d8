; A loop is unrolled for its stack array, in a kernel that keeps the address of a grid constant.
; Right: that address still comes from cvta.param, though LLVM's unroller cancels the two casts.
; EXPECT: stack=0 cvta_param=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([4 x i32]) align 32 "nvvm.grid_constant" %table, ptr %out, i32 %n) {
entry:
  %sums = alloca [3 x i32], align 4
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %cell = getelementptr inbounds i32, ptr %sums, i32 %i
  %sum = add i32 %n, %i
  store i32 %sum, ptr %cell, align 4
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %fill, label %read
read:
  %last = getelementptr inbounds i32, ptr %sums, i32 2
  %kept = load i32, ptr %last, align 4
  %both = getelementptr i32, ptr %table, <2 x i32> <i32 0, i32 3>
  %lane = and i32 %kept, 1
  %at = extractelement <2 x ptr> %both, i32 1
  %from = getelementptr i32, ptr %at, i32 -1
  %word = getelementptr i32, ptr %from, i32 %lane
  %v = load i32, ptr %word, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
