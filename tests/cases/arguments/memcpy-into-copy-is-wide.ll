; Overwrites half of an argument from global memory and indexes it. Right: wide accesses, no byte loop.
; LACKS: st\S*\.[bu]8\s
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([64 x i64]) align 8 %a, i32 %n, ptr %in) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %a, ptr align 8 %in, i64 256, i1 false)
  %p = getelementptr inbounds i64, ptr %a, i32 %n
  %v = load i64, ptr %p
  store i64 %v, ptr %out
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr,ptr,i64,i1)
