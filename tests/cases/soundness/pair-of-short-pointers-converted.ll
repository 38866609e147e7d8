; Converts two 32-bit pointers at once, on a GPU where they share a register. Right: it compiles.
; ARGS: -O0 --arch sm_100
; HAS: cvta\.local\.u32
target triple = "nvptx-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %slot = alloca [2 x i32]
  %first = addrspacecast ptr %slot to ptr addrspace(5)
  %second = getelementptr i32, ptr addrspace(5) %first, i32 1
  %one = insertelement <2 x ptr addrspace(5)> poison, ptr addrspace(5) %first, i32 0
  %both = insertelement <2 x ptr addrspace(5)> %one, ptr addrspace(5) %second, i32 1
  %generic = addrspacecast <2 x ptr addrspace(5)> %both to <2 x ptr>
  store <2 x ptr> %generic, ptr %out, align 4
  ret void
}
