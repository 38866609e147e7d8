; Searches a by-value table and reports the position as a pointer difference, as std::find and Rust slice iterators do. Right: no copy.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([16 x i32]) align 4 %a, i32 %key) {
e:
  %end = getelementptr inbounds i32, ptr %a, i64 16
  br label %l
l:
  %p = phi ptr [%a, %e], [%n, %c]
  %v = load i32, ptr %p
  %hit = icmp eq i32 %v, %key
  br i1 %hit, label %x, label %c
c:
  %n = getelementptr inbounds i32, ptr %p, i64 1
  %d = icmp eq ptr %n, %end
  br i1 %d, label %x, label %l
x:
  %r = phi ptr [%p, %l], [%end, %c]
  %ri = ptrtoint ptr %r to i64
  %ai = ptrtoint ptr %a to i64
  %df = sub i64 %ri, %ai
  store i64 %df, ptr %out
  ret void
}

