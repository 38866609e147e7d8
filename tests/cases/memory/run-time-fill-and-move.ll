; A memset and a memmove of a run-time number of 16-byte records.
; Right: both move 16 bytes at a time, where LLVM moves one.
; EXPECT: generic=0
; HAS: st\.global\.v
; LACKS: (ld|st)\.global\.[bu]8
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @shift(ptr align 16 %records, ptr align 16 %fresh, i32 %count) {
  %few = and i32 %count, 7
  %bytes = shl nuw i32 %few, 4
  %second = getelementptr inbounds i8, ptr %records, i64 16
  call void @llvm.memmove.p0.p0.i32(ptr align 16 %second, ptr align 16 %records, i32 %bytes, i1 false)
  call void @llvm.memset.p0.i32(ptr align 16 %fresh, i8 7, i32 %bytes, i1 false)
  ret void
}
