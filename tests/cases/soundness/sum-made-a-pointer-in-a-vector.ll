; One variable's address plus a distance becomes a pointer to another in a vector. Right: that other is read again.
; HAS: ld\.global\.b32\s+%r\d+, \[y\]
target triple = "nvptx64-nvidia-cuda"
@x = internal addrspace(1) global [4 x i32] zeroinitializer
@y = internal addrspace(1) global [4 x i32] zeroinitializer
@d = addrspace(1) global i64 0

define ptx_kernel void @k(ptr %o, i32 %i) {
  %xi = ptrtoint ptr addrspace(1) @x to i64
  %yi = ptrtoint ptr addrspace(1) @y to i64
  %dd = sub i64 %yi, %xi
  store volatile i64 %dd, ptr addrspace(1) @d
  %dl = load volatile i64, ptr addrspace(1) @d
  %s = add i64 %xi, %dl
  %vs = insertelement <2 x i64> zeroinitializer, i64 %s, i32 0
  %vp = inttoptr <2 x i64> %vs to <2 x ptr addrspace(1)>
  %p = extractelement <2 x ptr addrspace(1)> %vp, i32 0
  store i32 1, ptr addrspace(1) @y
  store i32 2, ptr addrspace(1) %p
  %v = load i32, ptr addrspace(1) @y
  store i32 %v, ptr %o
  ret void
}
