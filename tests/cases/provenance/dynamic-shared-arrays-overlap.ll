; Two extern shared arrays are the same memory. Right: a pointer stored in one may be read from the other.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@pool = external addrspace(3) global [0 x i8], align 8
@other = external addrspace(3) global [0 x ptr], align 8

define ptx_kernel void @k(ptr %out) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @pool, align 8
  store volatile ptr %out, ptr addrspace(3) @other, align 8
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %p = load ptr, ptr addrspace(3) @pool, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
