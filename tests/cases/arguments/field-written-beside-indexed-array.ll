; Updates a count, then reads bytes of the array beside it at an index with no known range. Right: no copy.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval({i32, [64 x i32]}) align 4 %a, i32 %i) {
  %n = load i32, ptr %a
  %n1 = add i32 %n, 1
  store i32 %n1, ptr %a
  %p = getelementptr inbounds {i32, [64 x i32]}, ptr %a, i32 0, i32 1, i32 %i
  %v = load i8, ptr %p
  store i8 %v, ptr %out
  ret void
}

