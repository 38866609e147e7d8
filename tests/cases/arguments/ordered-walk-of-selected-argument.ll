; Sums one of two by-value tables with a `p < end` loop. Right: no copy; both pointers come from the same select.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([16 x i32]) align 4 %a, ptr byval([16 x i32]) align 4 %b, i32 %c, i32 %n) {
entry:
  %first = icmp eq i32 %c, 0
  %table = select i1 %first, ptr %a, ptr %b
  %end = getelementptr inbounds i32, ptr %table, i32 %n
  br label %loop
loop:
  %p = phi ptr [ %table, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %v = load i32, ptr %p, align 4
  %total = add i32 %sum, %v
  %next = getelementptr inbounds i32, ptr %p, i64 1
  %more = icmp ult ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  store i32 %total, ptr %out, align 4
  ret void
}

