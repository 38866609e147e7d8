; The end is 65,532, though the constant that it is widened from reads -4.
; Right: the loop is not taken for one of four trips.
; HAS: st\.local
; LACKS: (st\.local[\s\S]*){40}
; RUN: no
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in) {
entry:
  %slots = alloca [4 x i32]
  %end = zext i16 -4 to i32
  br label %loop
loop:
  %i = phi i32 [ -8, %entry ], [ %next, %loop ]
  %low = and i32 %i, 3
  %slot = getelementptr inbounds i32, ptr %slots, i32 %low
  %value = load volatile i32, ptr %in
  store i32 %value, ptr %slot
  %next = add nsw i32 %i, 1
  %done = icmp eq i32 %next, %end
  br i1 %done, label %exit, label %loop
exit:
  %first = load i32, ptr %slots
  store i32 %first, ptr %out
  ret void
}
