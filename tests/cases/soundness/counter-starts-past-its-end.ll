; On the last outer trip the 16-bit counter starts at its end, and goes all the way round.
; Right: the inner loop is not taken for a short one, and the array stays on the stack.
; HAS: st\.local
; LACKS: (st\.local[\s\S]*){40}
; RUN: no
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in) {
entry:
  %slots = alloca [4 x i32]
  br label %outer
outer:
  %start = phi i16 [ 0, %entry ], [ %next.start, %after ]
  br label %inner
inner:
  %i = phi i16 [ %start, %outer ], [ %next, %inner ]
  %low = and i16 %i, 3
  %slot = getelementptr inbounds i32, ptr %slots, i16 %low
  %value = load volatile i32, ptr %in
  store i32 %value, ptr %slot
  %next = add i16 %i, 1
  %at.end = icmp eq i16 %next, 3
  br i1 %at.end, label %after, label %inner
after:
  %next.start = add nuw nsw i16 %start, 1
  %done = icmp eq i16 %next.start, 4
  br i1 %done, label %exit, label %outer
exit:
  %first = load i32, ptr %slots
  store i32 %first, ptr %out
  ret void
}
