; Fifty-six running sums in a stack array, indexed only by the counter of a loop.
; Right: they stay in memory. In registers they would leave room for under half the warps.
; EXPECT: local>=2 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in, i32 %count) {
entry:
  %sums = alloca [56 x float], align 4
  call void @llvm.memset.p0.i64(ptr align 4 %sums, i8 0, i64 224, i1 false)
  %trips = and i32 %count, 7
  br label %outer
outer:
  %t = phi i32 [ 0, %entry ], [ %t.next, %latch ]
  %x.at = getelementptr inbounds float, ptr %in, i32 %t
  %x = load float, ptr %x.at, align 4
  br label %inner
inner:
  %n = phi i64 [ 0, %outer ], [ %n.next, %inner ]
  %carry = phi float [ %x, %outer ], [ %new, %inner ]
  %at = getelementptr inbounds float, ptr %sums, i64 %n
  %old = load float, ptr %at, align 4
  %new = fadd float %old, %carry
  store float %new, ptr %at, align 4
  %n.next = add nuw nsw i64 %n, 1
  %all = icmp eq i64 %n.next, 56
  br i1 %all, label %latch, label %inner
latch:
  store float %new, ptr %out, align 4
  %t.next = add nuw nsw i32 %t, 1
  %more = icmp ult i32 %t.next, %trips
  br i1 %more, label %outer, label %done
done:
  ret void
}
