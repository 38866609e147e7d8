; A restrict buffer is polled by a volatile memcpy, and read after a fence. Right: that load is coherent.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"
@h = internal addrspace(3) global [4 x i32] undef

define ptx_kernel void @k(ptr noalias %box, ptr noalias %out) {
e:
  %h = addrspacecast ptr addrspace(3) @h to ptr
  br label %l
l:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %h, ptr align 4 %box, i64 16, i1 true)
  %r = load i32, ptr %h
  %c = icmp eq i32 %r, 0
  br i1 %c, label %l, label %d
d:
  fence acquire
  %p = getelementptr i8, ptr %box, i64 16
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
