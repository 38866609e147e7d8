; One counted loop indexes an array of 50 words, and writes one of 10.
; Right: the loop stays, and no selects replace the large array. Either would put all of it in registers.
; EXPECT: generic=0 stack>=240
; LACKS: selp
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in) {
entry:
  %near = alloca [25 x double], align 8
  %face = alloca [5 x double], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %near, ptr align 8 %in, i64 200, i1 false)
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr inbounds double, ptr %near, i64 %n
  %b.at = getelementptr inbounds i8, ptr %a.at, i64 40
  %c.at = getelementptr inbounds i8, ptr %a.at, i64 80
  %d.at = getelementptr inbounds i8, ptr %a.at, i64 120
  %e.at = getelementptr inbounds i8, ptr %a.at, i64 160
  %a = load double, ptr %a.at, align 8
  %b = load double, ptr %b.at, align 8
  %c = load double, ptr %c.at, align 8
  %d = load double, ptr %d.at, align 8
  %e = load double, ptr %e.at, align 8
  %ab = fmul double %a, %b
  %cd = fmul double %c, %d
  %abcd = fadd double %ab, %cd
  %value = fsub double %abcd, %e
  %to = getelementptr inbounds double, ptr %face, i64 %n
  store double %value, ptr %to, align 8
  %next = add nuw nsw i64 %n, 1
  %all = icmp eq i64 %next, 5
  br i1 %all, label %done, label %loop
done:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %face, i64 40, i1 false)
  ret void
}
