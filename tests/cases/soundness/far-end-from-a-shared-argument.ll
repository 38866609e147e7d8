; An end pointer may lie 4 GiB past a shared argument. Right: the helper compares all 64 bits.
; LACKS: setp\.(ge|lt)\.s32
target triple = "nvptx64-nvidia-nvcl"

define internal i32 @scan(ptr %p, ptr %end) noinline {
entry2:
  br label %h
h:
  %q = phi ptr [ %p, %entry2 ], [ %nx, %b ]
  %k = phi i32 [ 0, %entry2 ], [ %k1, %b ]
  %c = icmp ult ptr %q, %end
  br i1 %c, label %b, label %x
b:
  %v = load i32, ptr %q
  %nx = getelementptr inbounds i8, ptr %q, i64 4
  %k1 = add i32 %k, 1
  %z = icmp eq i32 %v, 0
  br i1 %z, label %x, label %h
x:
  %res = phi i32 [ %k, %h ], [ %k1, %b ]
  ret i32 %res
}

define ptx_kernel void @k(ptr addrspace(3) %s, ptr addrspace(1) %o, i64 %n) {
  store i32 0, ptr addrspace(3) %s
  %g = addrspacecast ptr addrspace(3) %s to ptr
  %e = getelementptr i8, ptr %g, i64 %n
  %v = call i32 @scan(ptr %g, ptr %e)
  store i32 %v, ptr addrspace(1) %o
  ret void
}
