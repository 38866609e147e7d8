; A stack slot meets an offset from undef, a select of null and undef, and a loop that starts at null.
; Right: it compiles.
; EXPECT: generic<=3
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i1 %c, i32 %n, i32 %v) {
entry:
  %slot = alloca [4 x i32], align 4
  call void @llvm.memset.p0.i64(ptr align 4 %slot, i8 0, i64 16, i1 false)
  %count = and i32 %n, 3
  %always = icmp ult i32 %count, 4
  %nowhere = getelementptr i32, ptr undef, i32 %count
  %none = select i1 %c, ptr null, ptr undef
  br label %loop
loop:
  %walk = phi ptr [ null, %entry ], [ %step, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = getelementptr i8, ptr %walk, i64 4
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %at = getelementptr i32, ptr %slot, i32 %count
  %p = select i1 %always, ptr %at, ptr %nowhere
  %q = select i1 %always, ptr %slot, ptr %none
  %r = select i1 %always, ptr %at, ptr %walk
  store i32 %v, ptr %p, align 4
  %x = load i32, ptr %q, align 4
  %y = load i32, ptr %r, align 4
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out, align 4
  ret void
}
