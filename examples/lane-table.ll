; Two reads of one by-value table. The block's index is the same in every lane, so ld.param is
; right for it. The thread's differs in all 32, which ld.param would serve one after another, so
; that read goes through cvta.param. Neither needs a copy.
;
; EXPECT: stack=0 local=0 generic=1 cvta_param=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @weigh(ptr byval([256 x float]) align 4 %table, ptr %out) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %b = and i32 %block, 255
  %t = and i32 %thread, 255
  %gain.at = getelementptr inbounds float, ptr %table, i32 %b
  %weight.at = getelementptr inbounds float, ptr %table, i32 %t
  %gain = load float, ptr %gain.at
  %weight = load float, ptr %weight.at
  %result = fmul float %gain, %weight
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %first = mul i32 %block, %width
  %index = add i32 %first, %thread
  %out.at = getelementptr inbounds float, ptr %out, i32 %index
  store float %result, ptr %out.at
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
