; A histogram adds 1 twice to a stack slot, through a vector of pointers. Right: the load sees both.
; HAS: st\.global
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %n) {
  %slot = alloca i32
  store i32 %n, ptr %slot
  %one = insertelement <2 x ptr> poison, ptr %slot, i32 0
  %both = insertelement <2 x ptr> %one, ptr %slot, i32 1
  call void @llvm.experimental.vector.histogram.add.v2p0.i32(<2 x ptr> %both, i32 1, <2 x i1> splat (i1 true))
  %sum = load i32, ptr %slot
  store i32 %sum, ptr %out
  ret void
}
