; A va_arg advances the cursor that a restrict buffer holds. Right: the load of that cursor is coherent.
; ARGS: --arch sm_80
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %out, ptr noalias %list) {
  %v = va_arg ptr %list, i32
  %cursor = load i64, ptr %list, align 8
  store i64 %cursor, ptr %out, align 8
  ret void
}
