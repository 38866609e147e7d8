; A helper leaves a by-value argument's address in a variable, and writes through what it finds there. Right: the argument is copied.
; EXPECT: stack>=128 cvta_param=0
target triple = "nvptx64-nvidia-cuda"

@box = internal addrspace(1) global ptr null, align 8

define internal void @body(ptr %closure, ptr %out, i32 %i) noinline {
  %table = load ptr, ptr %closure, align 8
  %at = getelementptr inbounds i32, ptr %table, i32 %i
  store ptr %at, ptr addrspace(1) @box, align 8
  %found = load volatile ptr, ptr addrspace(1) @box, align 8
  store ptr null, ptr addrspace(1) @box, align 8
  store i32 5, ptr %found, align 4
  ret void
}

define ptx_kernel void @k(ptr byval([32 x i32]) align 4 %a, ptr %out, i32 %n) {
  %closure = alloca ptr, align 8
  store ptr %a, ptr %closure, align 8
  %i = and i32 %n, 1
  call void @body(ptr %closure, ptr %out, i32 %i)
  %first = load i32, ptr %a, align 4
  store i32 %first, ptr %out, align 4
  ret void
}
