; A stack array is indexed by the counter of a loop under `#pragma unroll 1`.
; Right: the loop stays, and so does its one load.
; EXPECT: generic=0
; HAS: nounroll
; LACKS: (?s)ld\.global.*ld\.global
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @squares(ptr %out, ptr %in) {
entry:
  %squares = alloca [4 x i32], align 4
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %from = getelementptr inbounds i32, ptr %in, i64 %i
  %x = load i32, ptr %from
  %square = mul i32 %x, %x
  %to = getelementptr inbounds i32, ptr %squares, i64 %i
  store i32 %square, ptr %to
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, 4
  br i1 %done, label %exit, label %fill, !llvm.loop !0
exit:
  %last.at = getelementptr inbounds i8, ptr %squares, i64 12
  %last = load i32, ptr %last.at
  store i32 %last, ptr %out
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
