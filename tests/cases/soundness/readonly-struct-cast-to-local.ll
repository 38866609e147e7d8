; A readonly by-value struct is read through a cast to local memory. Right: that address is a copy's, not the parameter's.
; EXPECT: cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @as_local(ptr %out, ptr readonly byval([4 x i32]) align 4 %table, i32 %i) {
  %m = and i32 %i, 3
  %local = addrspacecast ptr %table to ptr addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %local, i32 %m
  %v = load i32, ptr addrspace(5) %at, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
