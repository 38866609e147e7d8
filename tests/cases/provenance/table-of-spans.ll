; A constant table holds pointers to constants, each beside its length. Right: both loads are non-coherent.
; EXPECT: generic=0 nc=2
target triple = "nvptx64-nvidia-cuda"

@low = internal addrspace(1) constant [2 x i32] [i32 1, i32 2], align 4
@table = internal addrspace(1) constant [2 x { ptr, i64 }] [{ ptr, i64 } { ptr addrspacecast (ptr addrspace(1) @low to ptr), i64 2 }, { ptr, i64 } { ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(1) @low to ptr), i64 4), i64 1 }], align 8

define ptx_kernel void @k(ptr %out, i32 %which) {
  %b = and i32 %which, 1
  %row = getelementptr inbounds { ptr, i64 }, ptr addrspace(1) @table, i32 %b
  %p = load ptr, ptr addrspace(1) %row, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
