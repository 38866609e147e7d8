; A scatter writes through one restrict argument. Right: only the other is read with .nc.
; EXPECT: nc=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias readonly %in, ptr noalias %data, ptr noalias %out) {
  %v = load <2 x i16>, ptr %in, align 4
  %to = getelementptr inbounds i16, ptr %data, <2 x i32> <i32 1, i32 0>
  call void @llvm.masked.scatter.v2i16.v2p0(<2 x i16> %v, <2 x ptr> align 2 %to, <2 x i1> splat (i1 true))
  %w = load i16, ptr %data, align 2
  store i16 %w, ptr %out, align 2
  ret void
}
