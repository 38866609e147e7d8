; A pointer goes through an integer on its way round a loop, and starts as global or as unknown.
; Right: it compiles, and the load stays generic.
; EXPECT: generic>=1
target triple = "nvptx64-nvidia-cuda"

@shared = internal addrspace(3) global [4 x i32] undef

define ptx_kernel void @k(ptr %out, ptr %in, i32 %n) {
entry:
  store i32 9, ptr addrspace(3) @shared
  %count = and i32 %n, 3
  br label %swap
swap:
  %i = phi i32 [ 0, %entry ], [ %next, %swap ]
  %a = phi ptr [ %in, %entry ], [ %b, %swap ]
  %b = phi ptr [ addrspacecast (ptr addrspace(3) @shared to ptr), %entry ], [ %a, %swap ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %count
  br i1 %more, label %swap, label %read
read:
  %j = phi i32 [ 0, %swap ], [ %after, %read ]
  %p = phi ptr [ %a, %swap ], [ %again, %read ]
  %q = phi ptr [ %in, %swap ], [ %again, %read ]
  %number = ptrtoint ptr %p to i64
  %again = inttoptr i64 %number to ptr
  %v = load volatile i32, ptr %q
  %after = add i32 %j, 1
  %twice = icmp ult i32 %j, 1
  br i1 %twice, label %read, label %done
done:
  store i32 %v, ptr %out
  ret void
}
