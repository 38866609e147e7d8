; Gathers three by-value views in a local array and indexes it. Right: selects, and no stack.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval({ptr, i64}) align 8 %a, ptr byval({ptr, i64}) align 8 %b, ptr byval({ptr, i64}) align 8 %c, i32 %n) {
  %views = alloca [3 x {ptr, i64}], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %views, ptr align 8 %a, i64 16, i1 false)
  %second = getelementptr inbounds i8, ptr %views, i64 16
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %second, ptr align 8 %b, i64 16, i1 false)
  %third = getelementptr inbounds i8, ptr %views, i64 32
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %third, ptr align 8 %c, i64 16, i1 false)
  %i = urem i32 %n, 3
  %view = getelementptr inbounds {ptr, i64}, ptr %views, i32 %i
  %data = load ptr, ptr %view, align 8
  %v = load i32, ptr %data, align 4
  store i32 %v, ptr %out, align 4
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr,ptr,i64,i1)
