; One jump closes both loops, so an order to unroll the inner would reach the outer. Right: one load.
; LACKS: (?s)ld\.global.*ld\.global
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %in, ptr %out) {
entry:
  %a = alloca [4 x float], align 4
  call void @llvm.memset.p0.i64(ptr align 4 %a, i8 0, i64 16, i1 false)
  br label %outer
outer:
  %r = phi i64 [0, %entry], [%r1, %inner]
  %r1 = add nuw nsw i64 %r, 1
  %more = icmp ult i64 %r, 100
  br i1 %more, label %pre, label %done
pre:
  %row = and i64 %r, 7
  %src = getelementptr inbounds float, ptr %in, i64 %row
  %x = load float, ptr %src
  br label %inner
inner:
  %i = phi i64 [0, %pre], [%i1, %inner]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %v = load float, ptr %p
  %f = uitofp i64 %i to float
  %m = fmul float %x, %f
  %s = fadd float %v, %m
  store float %s, ptr %p
  %i1 = add nuw nsw i64 %i, 1
  %c = icmp ult i64 %i1, 4
  br i1 %c, label %inner, label %outer
done:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %a, i64 16, i1 false)
  ret void
}
