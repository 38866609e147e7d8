; A pointer that is shared or global for the whole loop. The branch is paid once and the accesses
; each trip, so a store, an atomic and a fill each become one for each space.
;
; ARGS: --set st_generic=60
; EXPECT: generic=0 stack=0
; HAS: atom\.shared\.add
; HAS: atom\.global\.add
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [64 x i32] undef, align 16

define ptx_kernel void @count(ptr %out, ptr %spill, i1 %fits) {
entry:
  %bins = select i1 %fits, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %spill
  call void @llvm.memset.p0.i64(ptr align 4 %bins, i8 0, i64 16, i1 false)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr inbounds i32, ptr %bins, i32 %i
  store i32 %i, ptr %at
  %old = atomicrmw add ptr %at, i32 3 monotonic
  %total = add i32 %sum, %old
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 40
  br i1 %more, label %loop, label %done
done:
  store i32 %total, ptr %out
  ret void
}
