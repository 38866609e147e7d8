; A helper reads a variable argument, whose address is generic. Right: not with ld.local.
; LACKS: ld\.local\.b32
; RUN: no
target triple = "nvptx64-nvidia-cuda"

define internal i32 @v(i32 %n, ...) noinline {
  %ap = alloca ptr
  call void @llvm.va_start.p0(ptr %ap)
  %r = va_arg ptr %ap, i32
  call void @llvm.va_end.p0(ptr %ap)
  ret i32 %r
}

define ptx_kernel void @k(i32 %x, ptr %o) {
  %r = call i32 (i32, ...) @v(i32 1, i32 %x)
  store i32 %r, ptr %o
  ret void
}
