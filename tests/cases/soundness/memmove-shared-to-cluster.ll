; Moves bytes up within shared memory, which the destination names through cluster space.
; Right: the ends may overlap, so the addresses are compared to choose a direction.
; RUN: no
; HAS: setp\.(lt|gt|le|ge)\.u64\s+%p\d+, %rd\d+, %rd\d+
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [64 x i32] undef, align 16

define ptx_kernel void @k(ptr %o, i64 %n, i32 %r) {
  %g = addrspacecast ptr addrspace(3) @s to ptr
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %g, ptr align 4 %o, i64 256, i1 false)
  %m = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @s, i32 0)
  %d = getelementptr i8, ptr addrspace(7) %m, i64 4
  call void @llvm.memmove.p7.p0.i64(ptr addrspace(7) align 4 %d, ptr align 4 %g, i64 128, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %o, ptr align 4 %g, i64 256, i1 false)
  ret void
}
