; Replaces one member of an aggregate argument, spills it, and indexes the untouched array. Right: no copy.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, {i32, [16 x i32]} %a, i32 %i) {
  %m = alloca {i32, [16 x i32]}
  %b = insertvalue {i32, [16 x i32]} %a, i32 %i, 0
  store {i32, [16 x i32]} %b, ptr %m
  %p = getelementptr inbounds {i32, [16 x i32]}, ptr %m, i32 0, i32 1, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}

