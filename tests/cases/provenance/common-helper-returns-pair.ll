; A helper of two kernels returns a shared and a global pointer in one value. Right: each keeps its space.
; EXPECT: generic=0 nc=2
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global i32 undef, align 4

define internal { ptr, ptr } @pair(ptr %p) noinline {
  store i32 3, ptr addrspace(3) @tile, align 4
  %one = insertvalue { ptr, ptr } poison, ptr addrspacecast (ptr addrspace(3) @tile to ptr), 0
  %both = insertvalue { ptr, ptr } %one, ptr %p, 1
  ret { ptr, ptr } %both
}

define ptx_kernel void @first(ptr noalias %in, ptr noalias %out) {
  %both = call { ptr, ptr } @pair(ptr %in)
  %shared = extractvalue { ptr, ptr } %both, 0
  %global = extractvalue { ptr, ptr } %both, 1
  %v = load i32, ptr %shared, align 4
  %w = load i32, ptr %global, align 4
  %sum = add i32 %v, %w
  store i32 %sum, ptr %out, align 4
  ret void
}

define ptx_kernel void @second(ptr noalias %in, ptr noalias %out) {
  %both = call { ptr, ptr } @pair(ptr %in)
  %shared = extractvalue { ptr, ptr } %both, 0
  %global = extractvalue { ptr, ptr } %both, 1
  %v = load i32, ptr %shared, align 4
  %w = load i32, ptr %global, align 4
  %sum = add i32 %v, %w
  store i32 %sum, ptr %out, align 4
  ret void
}
