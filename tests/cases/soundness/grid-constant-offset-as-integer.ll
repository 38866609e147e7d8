; Takes a grid constant's offset in parameter space as an integer, adds to it, and converts it back.
; Right: the integer is the offset, and not the generic address.
; EXPECT: local=0 cvta_param<=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([64 x i32]) align 4 "nvvm.grid_constant" %a, ptr %o, i64 %n) {
  %m = and i64 %n, 60
  %c = addrspacecast ptr %a to ptr addrspace(101)
  %i = ptrtoint ptr addrspace(101) %c to i64
  %j = add i64 %i, %m
  %p = inttoptr i64 %j to ptr addrspace(101)
  %g = addrspacecast ptr addrspace(101) %p to ptr
  %v = load i32, ptr %g
  store i32 %v, ptr %o
  ret void
}
