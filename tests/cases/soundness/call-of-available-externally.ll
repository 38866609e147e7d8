; The kernel calls an available_externally function, which LLVM neither prints nor declares.
; Right: the PTX defines or declares it.
; HAS: \.func[^\n]*\) g\b
target triple = "nvptx64-nvidia-cuda"

define available_externally i32 @g(i32 %x) noinline {
  %v = add i32 %x, 1
  ret i32 %v
}

define ptx_kernel void @k(ptr %o, i32 %x) {
  %v = call i32 @g(i32 %x)
  store i32 %v, ptr %o
  ret void
}
