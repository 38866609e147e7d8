; An asynchronous copy overwrites a shared pointer with one from global memory. Right: a generic load.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4
@cursor = internal addrspace(3) global ptr undef, align 8

define ptx_kernel void @k(ptr %out, ptr addrspace(1) %rows) {
  store i32 7, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspace(3) @cursor, align 8
  call void @llvm.nvvm.cp.async.ca.shared.global.8(ptr addrspace(3) @cursor, ptr addrspace(1) %rows)
  call void @llvm.nvvm.cp.async.wait.all()
  %p = load ptr, ptr addrspace(3) @cursor, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
