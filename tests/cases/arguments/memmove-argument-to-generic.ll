; Moves a run-time number of bytes from an argument to a stack slot or the output. Right: the bytes arrive.
; ARGS: --set branch=1000
; EXPECT: stack=256 generic=2 cvta_param=0
; HAS: ld\.param\.b64\s+(%rd\d+), \[%rd\d+\];\s+st\.b64\s+\[%rd\d+\], \1;
; HAS: \bst\.b8\s
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([32 x i64]) align 8 %a, i32 %n) {
  %slot = alloca [32 x i64]
  call void @llvm.memset.p0.i64(ptr %slot, i8 3, i64 256, i1 false)
  %c = icmp eq i32 %n, 1
  %to = select i1 %c, ptr %slot, ptr %out
  %bytes = zext i32 %n to i64
  call void @llvm.memmove.p0.p0.i64(ptr align 8 %to, ptr align 8 %a, i64 %bytes, i1 false)
  %v = load i64, ptr %slot
  %last = getelementptr inbounds i64, ptr %out, i64 8
  store i64 %v, ptr %last
  ret void
}

declare void @llvm.memmove.p0.p0.i64(ptr,ptr,i64,i1)
declare void @llvm.memset.p0.i64(ptr,i8,i64,i1)
