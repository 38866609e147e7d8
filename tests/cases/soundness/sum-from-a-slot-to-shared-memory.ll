; A slot's address, masked, plus a distance is a shared table's address. Right: the store before the load through it stays.
; HAS: (?s)st\.shared.*\sld\.b32.*st\.shared
target triple = "nvptx64-nvidia-cuda"
@table = internal addrspace(3) global [1024 x i32] undef, align 4

define ptx_kernel void @k(ptr %out, i32 %value, i1 %c) {
  %slot = alloca i32
  store i32 1, ptr %slot
  %from = ptrtoint ptr %slot to i64
  %gap = sub i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @table to ptr) to i64), %from
  %back = select i1 %c, i64 %gap, i64 0
  %f = and i64 %from, -4
  %sum = add i64 %f, %back
  %address = inttoptr i64 %sum to ptr
  store i32 %value, ptr addrspace(3) @table
  %read = load i32, ptr %address
  store i32 7, ptr addrspace(3) @table
  store i32 %read, ptr %out
  ret void
}
