; A masked load and store whose lanes all have the same condition.
; Right: one vector access each, and the load is non-coherent.
; EXPECT: generic=0 nc=1
; HAS: st\.global\.v
; LACKS: (?s)st\.global.*st\.global
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @tile(ptr noalias %out, ptr noalias readonly %in, i32 %count) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %inside = icmp ult i32 %t, %count
  %first = insertelement <8 x i1> poison, i1 %inside, i32 0
  %mask = shufflevector <8 x i1> %first, <8 x i1> poison, <8 x i32> zeroinitializer
  %from = getelementptr <8 x half>, ptr %in, i32 %t
  %to = getelementptr <8 x half>, ptr %out, i32 %t
  %v = call <8 x half> @llvm.masked.load.v8f16.p0(ptr align 16 %from, <8 x i1> %mask, <8 x half> zeroinitializer)
  call void @llvm.masked.store.v8f16.p0(<8 x half> %v, ptr align 16 %to, <8 x i1> %mask)
  ret void
}
