; The loop's only phi starts as poison, and from the second trip on it points into %data. A store
; goes through it. Right: %data is written in the launch, so its load is coherent.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %state, ptr noalias %data) {
entry:
  store i32 0, ptr %state
  br label %loop
loop:
  %previous = phi ptr [ poison, %entry ], [ %current, %next ]
  %trip = load i32, ptr %state
  %first = icmp eq i32 %trip, 0
  br i1 %first, label %next, label %write
write:
  store i32 %trip, ptr %previous
  br label %next
next:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %current = getelementptr inbounds i32, ptr %data, i32 %tid
  %seen = load i32, ptr %current
  %result = getelementptr inbounds i32, ptr %state, i32 1
  store i32 %seen, ptr %result
  %more = add i32 %trip, 1
  store i32 %more, ptr %state
  %again = icmp ult i32 %more, 3
  br i1 %again, label %loop, label %done
done:
  ret void
}
