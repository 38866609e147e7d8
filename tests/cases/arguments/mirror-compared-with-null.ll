; Takes an optional reference into a spilled aggregate, as Rust's get() does, and tests it for null. Right: no copy.
; EXPECT: stack=0 local=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, [16 x i32] %a, i32 %n) {
e:
  %m = alloca [16 x i32]
  store [16 x i32] %a, ptr %m
  %g = getelementptr inbounds i32, ptr %m, i32 %n
  %in = icmp ult i32 %n, 16
  %p = select i1 %in, ptr %g, ptr null
  %z = icmp eq ptr %p, null
  br i1 %z, label %x, label %l
l:
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  br label %x
x:
  ret void
}

