; A load under a constant mask gives 7 in the lane that it leaves out. Right: that 7 is stored.
; HAS: , 7;
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %o, ptr align 16 %q) {
  %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 16 %q, <4 x i1> <i1 1, i1 0, i1 1, i1 1>, <4 x i32> splat (i32 7))
  store <4 x i32> %v, ptr %o, align 4
  ret void
}
