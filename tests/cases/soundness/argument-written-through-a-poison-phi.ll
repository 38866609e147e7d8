; The loop's only pointer phi starts as poison, and later points into the argument, which is written
; through it. Right: the load after the loop sees that write.
; EXPECT: local>=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([4 x i32]) align 4 %a, i32 %n) {
entry:
  br label %loop
loop:
  %previous = phi ptr [ poison, %entry ], [ %current, %next ]
  %trip = phi i32 [ 0, %entry ], [ %more, %next ]
  %first = icmp eq i32 %trip, 0
  br i1 %first, label %next, label %write
write:
  store i32 %n, ptr %previous
  br label %next
next:
  %current = getelementptr inbounds i32, ptr %a, i32 %trip
  %more = add i32 %trip, 1
  %again = icmp ult i32 %more, 3
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %a
  store i32 %v, ptr %out
  ret void
}
