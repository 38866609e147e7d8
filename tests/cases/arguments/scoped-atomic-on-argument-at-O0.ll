; A block-scoped atomic on a by-value argument at -O0. Right: a plain read and write of the copy, as PTX has no local atomics.
; ARGS: -O0
; LACKS: \batom\.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([8 x i32]) align 4 %a) {
  %v = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %a, i32 1)
  store i32 %v, ptr %out
  ret void
}

declare i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr, i32)

