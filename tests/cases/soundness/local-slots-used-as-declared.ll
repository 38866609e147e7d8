; Slots declared in local space are filled, copied, chosen between and handed to a helper, at -O0.
; Right: no local access takes a generic address.
; ARGS: -O0
; LACKS: \.local\S*\s[^;]*\[%SP[+\]]
target triple = "nvptx64-nvidia-cuda"

define internal void @bump(ptr addrspace(5) %p) noinline {
  %v = load i32, ptr addrspace(5) %p, align 4
  %w = add i32 %v, 1
  store i32 %w, ptr addrspace(5) %p, align 4
  ret void
}

define ptx_kernel void @k(ptr %out, i32 %i, i1 %c) {
  %a = alloca [4 x i32], align 4, addrspace(5)
  %b = alloca i32, i32 4, align 4, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a)
  call void @llvm.memset.p5.i64(ptr addrspace(5) align 4 %a, i8 1, i64 16, i1 false)
  %m = and i32 %i, 3
  %a.at = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %m
  store i32 %i, ptr addrspace(5) %a.at, align 4
  call void @llvm.memcpy.p5.p5.i64(ptr addrspace(5) align 4 %b, ptr addrspace(5) align 4 %a, i64 16, i1 false)
  %p = select i1 %c, ptr addrspace(5) %a.at, ptr addrspace(5) %b
  call void @bump(ptr addrspace(5) %p)
  %x = load i32, ptr addrspace(5) %a, align 4
  %y = load i32, ptr addrspace(5) %b, align 4
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out, align 4
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %a)
  ret void
}
