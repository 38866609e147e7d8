; A vector of shared pointers is made generic in one cast and kept in a stack slot. Right: a pointer read back is not global.
; LACKS: ld\.global
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [2 x i32] undef, align 4

define ptx_kernel void @pair(ptr %out, i32 %i) {
  %slot = alloca [2 x ptr], align 16
  %second = getelementptr i32, ptr addrspace(3) @tile, i32 1
  store i32 11, ptr addrspace(3) @tile, align 4
  store i32 22, ptr addrspace(3) %second, align 4
  %one = insertelement <2 x ptr addrspace(3)> poison, ptr addrspace(3) @tile, i32 0
  %both = insertelement <2 x ptr addrspace(3)> %one, ptr addrspace(3) %second, i32 1
  %generic = addrspacecast <2 x ptr addrspace(3)> %both to <2 x ptr>
  store <2 x ptr> %generic, ptr %slot, align 16
  %m = and i32 %i, 1
  %at = getelementptr ptr, ptr %slot, i32 %m
  %p = load ptr, ptr %at, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
