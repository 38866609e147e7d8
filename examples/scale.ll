; out[i] = 2 * in[i] + scale[0], with restrict pointers. Each file in examples/rules that declares an
; instruction has a use for it here.
; EXPECT: generic=0 stack=0 nc=2
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @scale(ptr noalias %out, ptr noalias %in, ptr noalias %scale, i32 %n) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %size
  %i = add i32 %first, %thread
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %index = zext i32 %i to i64
  %in.at = getelementptr inbounds float, ptr %in, i64 %index
  %x = load float, ptr %in.at
  %bias = load float, ptr %scale
  %twice = fmul float %x, 2.0
  %y = fadd float %twice, %bias
  %out.at = getelementptr inbounds float, ptr %out, i64 %index
  store float %y, ptr %out.at
  br label %done
done:
  ret void
}
