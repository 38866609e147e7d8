; An argument is copied by a loop in a kernel that starts by taking a convergence token.
; Right: it compiles, with the token still in the first block.
; HAS: st\.local
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([1024 x i32]) align 4 %a, ptr %o, i64 %n) convergent {
  %t = call token @llvm.experimental.convergence.entry()
  %m = and i64 %n, 1023
  %p = getelementptr i32, ptr %a, i64 %m
  %v = load volatile i32, ptr %p
  store i32 %v, ptr %o
  ret void
}
