; A helper moves bytes from shared memory to the output. Right: the bytes arrive once the helper knows both spaces.
; HAS: call\.uni\s+move_\$
; HAS: (?s)\.func move_\$_\d+\([^{;]*\{[^}]*ld\.shared[^}]*st\.global
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [32 x i64] undef, align 8

define ptx_kernel void @k(ptr %out, i32 %n) {
  store i64 7, ptr addrspace(3) @tile
  call void @move(ptr %out, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 8)
  ret void
}

define void @move(ptr %to, ptr %from, i64 %bytes) noinline {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false)
  ret void
}

declare void @llvm.memmove.p0.p0.i64(ptr,ptr,i64,i1)
