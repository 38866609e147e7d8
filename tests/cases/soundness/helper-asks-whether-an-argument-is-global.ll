; A helper asks whether a readonly by-value argument is global. Right: it is not, though the parameters' window is.
; EXPECT: cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define internal i1 @is_global(ptr %address) noinline {
  %answer = call i1 @llvm.nvvm.isspacep.global(ptr %address)
  ret i1 %answer
}

define ptx_kernel void @ask(ptr %out, ptr readonly byval([4 x i32]) align 4 %table) {
  %answer = call i1 @is_global(ptr %table)
  %number = select i1 %answer, i32 1, i32 2
  store i32 %number, ptr %out
  ret void
}
