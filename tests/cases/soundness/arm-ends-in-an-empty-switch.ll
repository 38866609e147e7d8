; Two branches on one condition follow a split load, and an arm of each ends in a switch with no cases.
; Right: it compiles, and each arm reads its own word.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([64 x i32]) align 4 %table, ptr %in, ptr %out, i1 %c, i8 %n) {
entry:
  %i = and i8 %n, 63
  %either = select i1 %c, ptr %table, ptr %in
  %at = getelementptr inbounds i32, ptr %either, i8 %i
  %split = load i32, ptr %at
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %in
  %key = add i32 %a, 1
  switch i32 %key, label %join []
right:
  br label %join
join:
  %x = phi i32 [ %a, %left ], [ 0, %right ]
  br i1 %c, label %left.again, label %right.again
left.again:
  %b = load i32, ptr %table
  switch i32 %x, label %exit []
right.again:
  br label %exit
exit:
  %y = phi i32 [ %b, %left.again ], [ 1, %right.again ]
  %sum = add i32 %x, %y
  %all = add i32 %sum, %split
  store i32 %all, ptr %out
  ret void
}
