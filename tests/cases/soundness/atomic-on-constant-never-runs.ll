; Unrolling shows that an atomic which never runs would write constant memory. Right: it stays generic.
; LACKS: atom\.const
target triple = "nvptx64-nvidia-cuda"
@c = addrspace(4) externally_initialized global [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
define ptx_kernel void @k(ptr %out, ptr %g, ptr %h, i32 %mask) {
e0:
  %t = alloca [3 x ptr], align 8
  store ptr addrspacecast (ptr addrspace(4) @c to ptr), ptr %t
  %t1 = getelementptr inbounds i8, ptr %t, i64 8
  store ptr %g, ptr %t1
  %t2 = getelementptr inbounds i8, ptr %t, i64 16
  store ptr %h, ptr %t2
  br label %h0
h0:
  %i = phi i32 [0, %e0], [%n, %rd]
  %s = phi i32 [0, %e0], [%s2, %rd]
  %e = getelementptr inbounds ptr, ptr %t, i32 %i
  %p = load ptr, ptr %e
  %v = load i32, ptr %p
  %s2 = add i32 %s, %v
  %sh = lshr i32 %mask, %i
  %b = trunc i32 %sh to i1
  br i1 %b, label %wr, label %rd
wr:
  %old = atomicrmw add ptr %p, i32 1 monotonic
  br label %rd
rd:
  %n = add nuw nsw i32 %i, 1
  %d = icmp eq i32 %n, 3
  br i1 %d, label %x, label %h0
x:
  store i32 %s2, ptr %out
  ret void
}
