; Six nested loops, each of which indexes an array of its own. Any one could be unrolled, but all six
; would make 262,144 copies of the body. Right: the outer arrays stay on the stack.
; EXPECT: stack>=64
; RUN: no
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %in, ptr %out) {
entry:
  %a0 = alloca [8 x float], align 4
  %a1 = alloca [8 x float], align 4
  %a2 = alloca [8 x float], align 4
  %a3 = alloca [8 x float], align 4
  %a4 = alloca [8 x float], align 4
  %a5 = alloca [8 x float], align 4
  %s0 = getelementptr inbounds float, ptr %in, i64 0
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a0, ptr align 4 %s0, i64 32, i1 false)
  %s1 = getelementptr inbounds float, ptr %in, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a1, ptr align 4 %s1, i64 32, i1 false)
  %s2 = getelementptr inbounds float, ptr %in, i64 16
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a2, ptr align 4 %s2, i64 32, i1 false)
  %s3 = getelementptr inbounds float, ptr %in, i64 24
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a3, ptr align 4 %s3, i64 32, i1 false)
  %s4 = getelementptr inbounds float, ptr %in, i64 32
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a4, ptr align 4 %s4, i64 32, i1 false)
  %s5 = getelementptr inbounds float, ptr %in, i64 40
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a5, ptr align 4 %s5, i64 32, i1 false)
  br label %h0
h0:
  %i0 = phi i64 [0, %entry], [%n0, %l0]
  %acc0 = phi float [0.0, %entry], [%r, %l0]
  br label %h1
h1:
  %i1 = phi i64 [0, %h0], [%n1, %l1]
  %acc1 = phi float [%acc0, %h0], [%r, %l1]
  br label %h2
h2:
  %i2 = phi i64 [0, %h1], [%n2, %l2]
  %acc2 = phi float [%acc1, %h1], [%r, %l2]
  br label %h3
h3:
  %i3 = phi i64 [0, %h2], [%n3, %l3]
  %acc3 = phi float [%acc2, %h2], [%r, %l3]
  br label %h4
h4:
  %i4 = phi i64 [0, %h3], [%n4, %l4]
  %acc4 = phi float [%acc3, %h3], [%r, %l4]
  br label %h5
h5:
  %i5 = phi i64 [0, %h4], [%n5, %l5]
  %acc5 = phi float [%acc4, %h4], [%r, %l5]
  br label %body
body:
  %p0 = getelementptr inbounds float, ptr %a0, i64 %i0
  %v0 = load float, ptr %p0
  %t0 = fadd float %acc5, %v0
  store float %t0, ptr %p0
  %p1 = getelementptr inbounds float, ptr %a1, i64 %i1
  %v1 = load float, ptr %p1
  %t1 = fadd float %t0, %v1
  store float %t1, ptr %p1
  %p2 = getelementptr inbounds float, ptr %a2, i64 %i2
  %v2 = load float, ptr %p2
  %t2 = fadd float %t1, %v2
  store float %t2, ptr %p2
  %p3 = getelementptr inbounds float, ptr %a3, i64 %i3
  %v3 = load float, ptr %p3
  %t3 = fadd float %t2, %v3
  store float %t3, ptr %p3
  %p4 = getelementptr inbounds float, ptr %a4, i64 %i4
  %v4 = load float, ptr %p4
  %t4 = fadd float %t3, %v4
  store float %t4, ptr %p4
  %p5 = getelementptr inbounds float, ptr %a5, i64 %i5
  %v5 = load float, ptr %p5
  %t5 = fadd float %t4, %v5
  store float %t5, ptr %p5
  %r = fmul float %t5, 0.125
  br label %l5
l5:
  %n5 = add nuw nsw i64 %i5, 1
  %c5 = icmp eq i64 %n5, 8
  br i1 %c5, label %l4, label %h5
l4:
  %n4 = add nuw nsw i64 %i4, 1
  %c4 = icmp eq i64 %n4, 8
  br i1 %c4, label %l3, label %h4
l3:
  %n3 = add nuw nsw i64 %i3, 1
  %c3 = icmp eq i64 %n3, 8
  br i1 %c3, label %l2, label %h3
l2:
  %n2 = add nuw nsw i64 %i2, 1
  %c2 = icmp eq i64 %n2, 8
  br i1 %c2, label %l1, label %h2
l1:
  %n1 = add nuw nsw i64 %i1, 1
  %c1 = icmp eq i64 %n1, 8
  br i1 %c1, label %l0, label %h1
l0:
  %n0 = add nuw nsw i64 %i0, 1
  %c0 = icmp eq i64 %n0, 8
  br i1 %c0, label %done, label %h0
done:
  store float %r, ptr %out
  ret void
}
