; Compares an address below a shared array with one inside it, after assuming that it is shared.
; Right: 1, though the lower offset is negative.
; HAS: isspacep|setp
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [64 x i32] undef, align 16
@slot = addrspace(1) global ptr null

define ptx_kernel void @k(ptr %o, i64 %n) {
  store volatile ptr addrspacecast (ptr addrspace(3) @s to ptr), ptr addrspace(1) @slot
  %p = load volatile ptr, ptr addrspace(1) @slot
  %is = call i1 @llvm.nvvm.isspacep.shared(ptr %p)
  call void @llvm.assume(i1 %is)
  %m = and i64 %n, 1
  %e = getelementptr i32, ptr %p, i64 %m
  %b = getelementptr i32, ptr %p, i64 -4
  %d = icmp ult ptr %b, %e
  %w = zext i1 %d to i32
  store i32 %w, ptr %o
  ret void
}
