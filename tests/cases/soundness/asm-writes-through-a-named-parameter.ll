; A helper's asm loads its pointer parameter by name, and writes through it. Right: it gets a copy of the argument.
; EXPECT: cvta_param=0 local>=1
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) noinline {
  call void asm sideeffect "{ .reg .b64 t; ld.param.b64 t, [f_param_0]; st.u32 [t], 7; }", "~{memory}"()
  ret void
}

define ptx_kernel void @k(ptr byval([8 x i32]) align 4 %a, ptr %o) {
  call void @f(ptr %a)
  %v = load i32, ptr %a
  store i32 %v, ptr %o
  ret void
}
