; A helper takes the address of a readonly by-value struct to be local, in inline asm. Right: it gets a copy's.
; EXPECT: cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define internal i32 @get(ptr %table) noinline {
  %v = call i32 asm "{ .reg .b64 t; cvta.to.local.u64 t, $1; ld.local.u32 $0, [t+4]; }", "=r,l,~{memory}"(ptr %table)
  ret i32 %v
}

define ptx_kernel void @k(ptr %out, ptr readonly byval([4 x i32]) align 4 %table) {
  %v = call i32 @get(ptr %table)
  store i32 %v, ptr %out, align 4
  ret void
}
