; Below sm_90, ptxas puts parameters of over 4,352 bytes at another base in the constant bank, but
; with -c or -g it assembles a device function against the usual base.
; Right: the helper is given a generic address, or a copy.
; ARGS: --arch sm_80
; LACKS: ld\.param::entry
target triple = "nvptx64-nvidia-cuda"

define internal i32 @pick(ptr %table, i32 %i) noinline {
  %at = getelementptr inbounds i32, ptr %table, i32 %i
  %v = load i32, ptr %at
  ret i32 %v
}

define ptx_kernel void @lookup(ptr %out, ptr byval([1087 x i32]) align 4 %table) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %i = and i32 %block, 15
  %v = call i32 @pick(ptr %table, i32 %i)
  store i32 %v, ptr %out
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
