; Copies a run-time number of 8-byte words from an argument. Right: word accesses, no byte loop.
; EXPECT: stack=0 generic=0
; LACKS: \.[bu]8\s+%
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([32 x i64]) align 8 %a, i32 %n) {
  %z = zext i32 %n to i64
  %b = shl nuw i64 %z, 3
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %a, i64 %b, i1 false)
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr,ptr,i64,i1)
