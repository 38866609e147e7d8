; Block-scoped atomics on a pointer from a by-value argument. Right: global, and still block-scoped.
; HAS: atom(\.relaxed)?\.cta\.global\.add
; HAS: atom(\.relaxed)?\.sys\.global\.cas
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval({ ptr }) align 8 %bins) {
  %p = load ptr, ptr %bins
  %old = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %p, i32 1)
  %q = getelementptr i32, ptr %p, i32 1
  %seen = call i32 @llvm.nvvm.atomic.cas.gen.i.sys.i32.p0(ptr %q, i32 %old, i32 7)
  store i32 %seen, ptr %p
  ret void
}
