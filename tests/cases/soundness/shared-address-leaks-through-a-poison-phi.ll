; The loop's only phi starts as poison, and later holds a shared address, which is stored in global
; memory and loaded again. Right: the store through the loaded pointer is generic.
; EXPECT: generic>=1
target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [64 x i32] undef

define ptx_kernel void @k(ptr noalias %state, ptr %data) {
entry:
  store i32 0, ptr %state
  br label %loop
loop:
  %previous = phi ptr [ poison, %entry ], [ %current, %next ]
  %trip = load i32, ptr %state
  %first = icmp eq i32 %trip, 0
  br i1 %first, label %next, label %write
write:
  store ptr %previous, ptr %data
  %k = and i32 %trip, 2
  %e = getelementptr ptr, ptr %data, i32 %k
  store ptr %previous, ptr %e
  %back = load ptr, ptr %data
  store i32 %trip, ptr %back
  br label %next
next:
  %t = and i32 %trip, 63
  %current = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %t
  %more = add i32 %trip, 1
  store i32 %more, ptr %state
  %again = icmp ult i32 %more, 3
  br i1 %again, label %loop, label %done
done:
  ret void
}
