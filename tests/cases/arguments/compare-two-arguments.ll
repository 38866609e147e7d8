; Compares the addresses of two by-value arguments, and uses them for nothing else. Right: they differ, and no copy is made.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([4 x i32]) align 4 %a, ptr byval([4 x i32]) align 4 %b) {
  %differ = icmp ne ptr %a, %b
  %number = zext i1 %differ to i32
  store i32 %number, ptr %out, align 4
  ret void
}

