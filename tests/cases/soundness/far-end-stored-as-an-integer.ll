; An end pointer that may lie 4 GiB past a shared table is stored as an integer. Right: the helper compares all 64 bits.
; LACKS: setp\.(ge|lt)\.s32
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [64 x i32] undef, align 4

define internal i32 @scan(ptr %r) noinline {
  %p = load ptr, ptr %r
  %r1 = getelementptr inbounds i8, ptr %r, i64 8
  %end = load ptr, ptr %r1
  br label %entry2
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

define ptx_kernel void @k(ptr %o, i64 %n) {
  %r = alloca [16 x i8], align 8
  %g = addrspacecast ptr addrspace(3) @s to ptr
  store i32 0, ptr %g
  store ptr %g, ptr %r
  %i = ptrtoint ptr %g to i64
  %e = add i64 %i, %n
  %r1 = getelementptr inbounds i8, ptr %r, i64 8
  store i64 %e, ptr %r1
  %v = call i32 @scan(ptr %r)
  store i32 %v, ptr %o
  ret void
}
