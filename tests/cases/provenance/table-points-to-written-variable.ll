; A constant table points to a variable that the kernel writes. Right: a coherent load.
; EXPECT: generic=0
; LACKS: ld\.global\.nc\.[bu]32
target triple = "nvptx64-nvidia-cuda"

@low = internal addrspace(1) constant [2 x i32] [i32 1, i32 2], align 4
@count = internal addrspace(1) global i32 0, align 4
@table = internal addrspace(1) constant [2 x ptr] [ptr addrspacecast (ptr addrspace(1) @low to ptr), ptr addrspacecast (ptr addrspace(1) @count to ptr)], align 8

define ptx_kernel void @k(ptr %out, i32 %which) {
  store i32 %which, ptr addrspace(1) @count, align 4
  %b = and i32 %which, 1
  %row = getelementptr inbounds ptr, ptr addrspace(1) @table, i32 %b
  %p = load ptr, ptr addrspace(1) %row, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
