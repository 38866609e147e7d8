; A private kernel with a non-ASCII name selects between arguments at -O0. Right: the parameter symbols match the ones LLVM declares.
; ARGS: -O0
; EXPECT: stack=0
target triple = "nvptx64-nvidia-cuda"

define private ptx_kernel void @"größe"(ptr %out, ptr byval([8 x i32]) align 4 %a, ptr byval([8 x i32]) align 4 %b, i32 %i) {
  %c = icmp eq i32 %i, 1
  %s = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %s
  store i32 %v, ptr %out
  ret void
}

