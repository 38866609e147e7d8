; One shared variable's 32-bit address plus a distance is another's. Right: the store before the load through it stays.
; HAS: (?s)\[second\].*ld\.shared.*\[second\]
target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
@first = internal addrspace(3) global [1024 x i32] undef, align 4
@second = internal addrspace(3) global [1024 x i32] undef, align 4

define ptx_kernel void @k(ptr %out, i32 %value, i1 %c) {
  %gap = sub i32 ptrtoint (ptr addrspace(3) @second to i32), ptrtoint (ptr addrspace(3) @first to i32)
  %step = select i1 %c, i32 %gap, i32 0
  %sum = add i32 ptrtoint (ptr addrspace(3) @first to i32), %step
  %address = inttoptr i32 %sum to ptr addrspace(3)
  store i32 1, ptr addrspace(3) @first
  store i32 %value, ptr addrspace(3) @second
  %read = load i32, ptr addrspace(3) %address
  store i32 7, ptr addrspace(3) @second
  store i32 %read, ptr %out
  ret void
}
