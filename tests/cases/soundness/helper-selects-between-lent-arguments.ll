; A helper chooses between two structs that it is given by address. Right: it compiles, though LLVM reads the helper's own parameters through a register.
; EXPECT: generic=0
; HAS: ld\.param::entry
target triple = "nvptx64-nvidia-cuda"

define internal i32 @pick(ptr %a, ptr %b, i1 %first) noinline {
  %p = select i1 %first, ptr %a, ptr %b
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

define ptx_kernel void @choose(ptr %out, ptr byval([4 x i32]) align 4 %a, ptr byval([4 x i32]) align 4 %b, i1 %first) {
  %r = call i32 @pick(ptr %a, ptr %b, i1 %first)
  store i32 %r, ptr %out, align 4
  ret void
}
