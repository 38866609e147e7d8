; Inline asm asks whether a readonly by-value argument is local. Right: it is, as each thread has its own.
; EXPECT: cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @ask(ptr %out, ptr readonly byval([4 x i32]) align 4 %table) {
  %answer = call i32 asm "{ .reg .pred p; isspacep.local p, $1; selp.u32 $0, 1, 0, p; }", "=r,l"(ptr %table)
  store i32 %answer, ptr %out
  ret void
}
