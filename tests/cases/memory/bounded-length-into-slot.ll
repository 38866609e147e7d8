; At most 16 bytes are copied into a zeroed slot, which is read at fixed offsets.
; Right: the slot stays in registers.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @tail(ptr %out, ptr %in, i32 %count) {
  %words = alloca [4 x i32], align 4
  call void @llvm.memset.p0.i32(ptr align 4 %words, i8 0, i32 16, i1 false)
  %few = call i32 @llvm.umin.i32(i32 %count, i32 4)
  %bytes = shl nuw i32 %few, 2
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %words, ptr align 4 %in, i32 %bytes, i1 false)
  %last.at = getelementptr inbounds i8, ptr %words, i64 12
  %first = load i32, ptr %words
  %last = load i32, ptr %last.at
  %sum = add i32 %first, %last
  store i32 %sum, ptr %out
  ret void
}
