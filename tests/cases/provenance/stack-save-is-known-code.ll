; A variable-length array brings llvm.stacksave and llvm.stackrestore, which write no memory.
; Right: the restrict input keeps the .nc that llc gives it.
; EXPECT: nc>=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @scratch(ptr noalias readonly %in, ptr noalias %out, i32 %n, i32 %i, i32 %j) {
  %top = call ptr @llvm.stacksave.p0()
  %area = alloca i32, i32 %n
  %v = load i32, ptr %in
  %put = getelementptr inbounds i32, ptr %area, i32 %i
  store i32 %v, ptr %put
  %get = getelementptr inbounds i32, ptr %area, i32 %j
  %w = load i32, ptr %get
  store i32 %w, ptr %out
  call void @llvm.stackrestore.p0(ptr %top)
  ret void
}
