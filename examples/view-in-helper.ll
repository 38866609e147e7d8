; A helper that is not inlined reads a by-value view through its address. llc copies the view, and
; every load in the helper is generic. Here the helper reads the kernel's parameter itself, with
; ld.param::entry, and the data with ld.global.nc: the only write goes through a noalias argument.
;
; EXPECT: stack=0 local=0 generic=0 nc=1
; HAS: ld\.param::entry
target triple = "nvptx64-nvidia-cuda"

%View = type { ptr, float, [15 x float] }

define internal float @sample(ptr %view, i32 %index, i32 %band) noinline {
  %data = load ptr, ptr %view
  %x.at = getelementptr inbounds float, ptr %data, i32 %index
  %x = load float, ptr %x.at
  %gain.at = getelementptr inbounds %View, ptr %view, i32 0, i32 2, i32 %band
  %gain = load float, ptr %gain.at
  %bias.at = getelementptr inbounds %View, ptr %view, i32 0, i32 1
  %bias = load float, ptr %bias.at
  %scaled = fmul float %x, %gain
  %result = fadd float %scaled, %bias
  ret float %result
}

define ptx_kernel void @amplify(ptr byval(%View) align 8 %view, ptr noalias %out) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %width
  %index = add i32 %first, %thread
  %band = urem i32 %block, 15
  %y = call float @sample(ptr %view, i32 %index, i32 %band)
  %out.at = getelementptr inbounds float, ptr %out, i32 %index
  store float %y, ptr %out.at
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
