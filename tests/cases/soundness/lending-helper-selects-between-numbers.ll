; A helper reads a lent struct, and chooses between two numbers that it is given.
; Right: it compiles, though LLVM reads the chosen number through a register.
; HAS: ld\.param::entry
target triple = "nvptx64-nvidia-cuda"

define internal i32 @pick(ptr %table, i32 %a, i32 %b, i1 %first) noinline {
  %n = select i1 %first, i32 %a, i32 %b
  %v = load i32, ptr %table, align 4
  %sum = add i32 %v, %n
  ret i32 %sum
}

define ptx_kernel void @choose(ptr %out, ptr byval([4 x i32]) align 4 %table, i32 %a, i32 %b, i1 %first) {
  %r = call i32 @pick(ptr %table, i32 %a, i32 %b, i1 %first)
  store i32 %r, ptr %out, align 4
  ret void
}
