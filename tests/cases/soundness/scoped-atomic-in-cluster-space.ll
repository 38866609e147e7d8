; A scoped atomic on an address in cluster space. Right: the generic atom gets a generic address.
; RUN: no
; HAS: cvta\.shared::cluster
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(3) %s, ptr %o) {
  %m = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) %s, i32 0)
  %x = call i32 @llvm.nvvm.atomic.add.gen.i.sys.i32.p7(ptr addrspace(7) %m, i32 1)
  store i32 %x, ptr %o
  ret void
}
