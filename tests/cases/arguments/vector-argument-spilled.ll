; Spills a vector argument to index it. Right: read in place.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <16 x i32> %a, i32 %i) {
  %m = alloca <16 x i32>
  store <16 x i32> %a, ptr %m
  %p = getelementptr inbounds i32, ptr %m, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

