; A helper steps 4 GiB below its by-value argument, and compares as pointers and as integers. Right: both agree.
; HAS: cvta\.local
target triple = "nvptx64-nvidia-cuda"
%S = type { [16 x i32] }

define internal i32 @f(ptr byval(%S) align 4 %p, i64 %n) noinline {
  store volatile i32 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 %n
  %as_pointers = icmp ult ptr %q, %p
  %pi = ptrtoint ptr %p to i64
  %qi = add i64 %pi, %n
  %as_integers = icmp ult i64 %qi, %pi
  %agree = icmp eq i1 %as_pointers, %as_integers
  %z = zext i1 %agree to i32
  ret i32 %z
}

define ptx_kernel void @k(ptr byval(%S) align 4 %s, ptr %o) {
  %v = call i32 @f(ptr byval(%S) align 4 %s, i64 -4294967296)
  store i32 %v, ptr %o
  ret void
}
