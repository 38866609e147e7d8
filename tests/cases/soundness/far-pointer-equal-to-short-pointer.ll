; With 32-bit shared pointers, tests whether a pointer that is a multiple of 4 GiB from a tile equals
; the tile. Right: generic addresses are compared, so the answer depends on %x.
; HAS: setp\.(eq|ne)
target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [4 x i32] undef

define ptx_kernel void @same(ptr %out, i64 %x) {
  %step = shl i64 %x, 32
  %far = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %step
  %equal = icmp eq ptr %far, addrspacecast (ptr addrspace(3) @tile to ptr)
  %word = zext i1 %equal to i32
  store i32 %word, ptr %out
  ret void
}
