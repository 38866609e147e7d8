; Reads through a frozen select of two arguments. Right: no copy.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([8 x i32]) align 4 %a, ptr byval([8 x i32]) align 4 %b, i32 %i) {
  %c = icmp eq i32 %i, 1
  %s = select i1 %c, ptr %a, ptr %b
  %f = freeze ptr %s
  %p = getelementptr inbounds i32, ptr %f, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

