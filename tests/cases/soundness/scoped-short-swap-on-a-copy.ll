; A 16-bit compare-and-swap of block scope on a by-value argument.
; Right: a plain read and write of the copy, since PTX has no local atomics.
; LACKS: atom\.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @swap(ptr byval([4 x i16]) align 2 %table, ptr %out, i16 %x) {
  %old = call i16 @llvm.nvvm.atomic.cas.gen.i.cta.i16.p0(ptr %table, i16 %x, i16 1)
  store i16 %old, ptr %out
  ret void
}
