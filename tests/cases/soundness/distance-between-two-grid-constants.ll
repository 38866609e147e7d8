; Subtracts the address of one grid constant from a choice of addresses in another.
; Right: both sides are offsets, or both are generic.
; EXPECT: local=0 cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([64 x i32]) align 4 "nvvm.grid_constant" %a, ptr byval([64 x i32]) align 4 "nvvm.grid_constant" %b, ptr %o, i1 %c) {
  %b1 = getelementptr i8, ptr %b, i64 8
  %p = select i1 %c, ptr %b, ptr %b1
  %x = ptrtoint ptr %p to i64
  %y = ptrtoint ptr %a to i64
  %d = sub i64 %x, %y
  store i64 %d, ptr %o
  ret void
}
