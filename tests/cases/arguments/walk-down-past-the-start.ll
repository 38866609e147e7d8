; Walks an argument downwards until the pointer falls below its start, which may be offset 0 of
; parameter space. Right: a signed comparison there, which does not wrap round.
; EXPECT: stack=0 local=0 generic=0 cvta_param=0
; LACKS: setp\.(ge|lt|le|gt)\.u64
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([16 x i32]) align 4 %a, ptr %out, i32 %n) {
entry:
  %m = and i32 %n, 15
  %last = getelementptr i32, ptr %a, i32 %m
  br label %loop
loop:
  %p = phi ptr [ %last, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %v = load i32, ptr %p
  %total = add i32 %sum, %v
  %next = getelementptr i32, ptr %p, i64 -1
  %more = icmp uge ptr %next, %a
  br i1 %more, label %loop, label %done
done:
  store i32 %total, ptr %out
  ret void
}
