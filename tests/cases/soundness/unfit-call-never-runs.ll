; Unrolling shows the callees of calls that never run, and whose parameters do not fit. Right: those
; stay indirect, or ptxas refuses the module.
; HAS: \.callprototype
target triple = "nvptx64-nvidia-cuda"
define i32 @by_value(ptr byval([6 x i32]) align 4 %b) noinline {
  %v = load i32, ptr %b
  ret i32 %v
}
define i32 @by_pointer(ptr %p) noinline {
  %v = load i32, ptr %p
  ret i32 %v
}
; Bit i of %kinds says which kind entry i is.
define ptx_kernel void @k(ptr %out, ptr byval([6 x i32]) align 4 %b) {
e0:
  %at = getelementptr i32, ptr %out, i32 1
  store volatile i32 1, ptr %at
  %kinds = load volatile i32, ptr %at
  %t = alloca [6 x ptr], align 8
  store ptr @by_value, ptr %t
  %t1 = getelementptr inbounds i8, ptr %t, i64 8
  store ptr @by_pointer, ptr %t1
  %t2 = getelementptr inbounds i8, ptr %t, i64 16
  store ptr @by_pointer, ptr %t2
  %t3 = getelementptr inbounds i8, ptr %t, i64 24
  store ptr @by_pointer, ptr %t3
  %t4 = getelementptr inbounds i8, ptr %t, i64 32
  store ptr @by_pointer, ptr %t4
  %t5 = getelementptr inbounds i8, ptr %t, i64 40
  store ptr @by_pointer, ptr %t5
  br label %h
h:
  %i = phi i32 [0, %e0], [%n, %j]
  %s = phi i32 [0, %e0], [%s2, %j]
  %e = getelementptr inbounds ptr, ptr %t, i32 %i
  %f = load ptr, ptr %e
  %sh = lshr i32 %kinds, %i
  %c = trunc i32 %sh to i1
  br i1 %c, label %val, label %ref
val:
  %x = call i32 %f(ptr byval([6 x i32]) align 4 %b)
  br label %j
ref:
  %y = call i32 %f(ptr %out)
  br label %j
j:
  %r = phi i32 [%x, %val], [%y, %ref]
  %s2 = add i32 %s, %r
  %n = add nuw nsw i32 %i, 1
  %d = icmp eq i32 %n, 6
  br i1 %d, label %end, label %h
end:
  store i32 %s2, ptr %out
  ret void
}
