; A breakpoint and a cycle counter write no memory, and wait for no grid. Right: the input keeps its .nc.
; EXPECT: nc=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias readonly %in, ptr %out, ptr %time) {
  call void @llvm.debugtrap()
  %v = load i32, ptr %in, align 4
  store i32 %v, ptr %out, align 4
  %t = call i64 @llvm.readcyclecounter()
  store i64 %t, ptr %time, align 8
  ret void
}
