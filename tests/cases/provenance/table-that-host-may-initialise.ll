; The host may initialise a constant table, with a pointer to the output. Right: a coherent load.
; LACKS: ld\.global\.nc\.[bu]32
target triple = "nvptx64-nvidia-cuda"

@low = internal addrspace(1) constant [2 x i32] [i32 1, i32 2], align 4
@table = addrspace(1) externally_initialized constant [2 x ptr] [ptr addrspacecast (ptr addrspace(1) @low to ptr), ptr addrspacecast (ptr addrspace(1) @low to ptr)], align 8

define ptx_kernel void @k(ptr %out, i32 %which) {
  %b = and i32 %which, 1
  %row = getelementptr inbounds ptr, ptr addrspace(1) @table, i32 %b
  %p = load ptr, ptr addrspace(1) %row, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
