; A helper assumes that a readonly argument lies in local space, and LLVM then reads it with
; ld.local, as after a cast. Right: the helper gets a copy, not the parameter's address.
; EXPECT: cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %o, i32 %i, ptr readonly byval([32 x i32]) align 4 %a) {
  %m = and i32 %i, 31
  %v = call i32 @h(ptr %a, i32 %m)
  store i32 %v, ptr %o
  ret void
}

define i32 @h(ptr %a, i32 %m) noinline {
  %l = call i1 @llvm.nvvm.isspacep.local(ptr %a)
  call void @llvm.assume(i1 %l)
  %q = getelementptr inbounds i32, ptr %a, i32 %m
  %v = load i32, ptr %q
  ret i32 %v
}
