; Compares shared addresses that were integers for a moment, with each other and with null.
; Right: the one below the array is lower, and the array is not null.
; LACKS: cvta\.to\.shared
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [64 x i32] undef, align 16

define ptx_kernel void @k(ptr %o, i64 %n) {
  %m = and i64 %n, 3
  %g = addrspacecast ptr addrspace(3) @s to ptr
  %e = getelementptr i32, ptr %g, i64 %m
  %i = ptrtoint ptr %e to i64
  %p = inttoptr i64 %i to ptr
  %b = getelementptr i8, ptr %p, i64 -16
  %c = icmp ult ptr %b, %p
  %d = icmp eq ptr %p, null
  %v = zext i1 %c to i32
  store i32 %v, ptr %o
  %o1 = getelementptr i8, ptr %o, i64 4
  %w = zext i1 %d to i32
  store i32 %w, ptr %o1
  ret void
}
