; Fills a small array of pointer arguments with one aggregate store and indexes it. Right: a select, with .nc.
; EXPECT: stack=0 local=0 generic=0 nc>=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %out, ptr noalias %a, ptr noalias %b, i32 %n) {
  %m = alloca [2 x ptr]
  %v0 = insertvalue [2 x ptr] poison, ptr %a, 0
  %v1 = insertvalue [2 x ptr] %v0, ptr %b, 1
  store [2 x ptr] %v1, ptr %m
  %p = getelementptr inbounds ptr, ptr %m, i32 %n
  %q = load ptr, ptr %p
  %v = load i32, ptr %q
  store i32 %v, ptr %out
  ret void
}

