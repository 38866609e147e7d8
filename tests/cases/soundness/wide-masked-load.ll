; A masked load of 128 bytes with every lane on, a write to its source, then a store of the value.
; Right: the value is as it was loaded.
; LACKS: \.b8
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %p, ptr %o) {
  %w = call <32 x i32> @llvm.masked.load.v32i32.p0(ptr align 4 %p, <32 x i1> splat (i1 true), <32 x i32> poison)
  store i32 77, ptr %p
  store <32 x i32> %w, ptr %o, align 4
  ret void
}
