; An array value and a short memmove, whose ends may overlap and allow no wider words.
; Right: straight-line code, as with llc.
; EXPECT: generic=0 stack=0
; LACKS: \bbra\b
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @row(ptr %out, ptr %in) {
  %row = load [20 x float], ptr %in, align 4
  store [20 x float] %row, ptr %out, align 4
  ret void
}

define ptx_kernel void @name(ptr %out, ptr %in) {
  call void @llvm.memmove.p0.p0.i64(ptr align 1 %out, ptr align 1 %in, i64 24, i1 false)
  ret void
}
