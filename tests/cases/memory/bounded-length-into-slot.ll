; The first few words of an argument are copied into a slot, which is then indexed.
; Right: no slot, as the argument is read in place.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @prefix(ptr byval([16 x i32]) align 4 %table, ptr %out, i32 %count) {
  %words = alloca [16 x i32], align 4
  %last = and i32 %count, 15
  %few = add nuw nsw i32 %last, 1
  %bytes = shl nuw nsw i32 %few, 2
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %words, ptr align 4 %table, i32 %bytes, i1 false)
  %at = getelementptr inbounds i32, ptr %words, i32 %last
  %word = load i32, ptr %at
  store i32 %word, ptr %out
  ret void
}
