; One buffer is indexed by the same number, first in words and then in bytes. LLVM reads it once.
; Right: two loads.
; HAS: (?s)ld\.global.*ld\.global
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %in, ptr noalias %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i = zext i32 %thread to i64
  %word = getelementptr inbounds [4 x i8], ptr %in, i64 %i
  %x = load i8, ptr %word
  %byte = getelementptr inbounds i8, ptr %in, i64 %i
  %y = load i8, ptr %byte
  %difference = sub i8 %x, %y
  %mine = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %difference, ptr %mine
  ret void
}
