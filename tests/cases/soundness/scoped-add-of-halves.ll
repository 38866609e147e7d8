; Block-scoped atomic sums of a half and of a bfloat. Right: each has the .noftz that PTX asks for.
; HAS: atom\.cta\.global\.add\.noftz\.f16
; HAS: atom\.cta\.global\.add\.noftz\.bf16
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %a, ptr noalias %b) {
  %x = call half @llvm.nvvm.atomic.add.gen.f.cta.f16.p0(ptr %a, half 1.0)
  %y = call bfloat @llvm.nvvm.atomic.add.gen.f.cta.bf16.p0(ptr %b, bfloat 1.0)
  ret void
}
