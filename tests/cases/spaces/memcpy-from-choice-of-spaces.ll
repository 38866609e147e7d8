; A record is copied from shared or global memory. Right: one memcpy for each space.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

@staged = internal addrspace(3) global [3 x i64] undef, align 8

define ptx_kernel void @k(ptr %in, ptr %out, i1 %c) {
  store [3 x i64] [i64 1, i64 2, i64 3], ptr addrspace(3) @staged
  %p = select i1 %c, ptr %in, ptr addrspacecast (ptr addrspace(3) @staged to ptr)
  call void @llvm.memmove.p0.p0.i64(ptr align 8 %out, ptr align 8 %p, i64 24, i1 false)
  ret void
}
