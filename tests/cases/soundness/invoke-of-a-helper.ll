; An unoptimised function and a kernel each invoke a helper that returns a pointer.
; Right: they compile, and the kernel reads its table in place.
; EXPECT: local=0
target triple = "nvptx64-nvidia-cuda"

declare i32 @personality(...)

define internal ptr addrspace(1) @next(ptr addrspace(1) %p) noinline {
  %q = getelementptr i32, ptr addrspace(1) %p, i32 1
  ret ptr addrspace(1) %q
}

define internal void @put(ptr addrspace(1) %p, i32 %v) noinline optnone personality ptr @personality {
  %q = invoke ptr addrspace(1) @next(ptr addrspace(1) %p) to label %fill unwind label %failed
fill:
  %generic = addrspacecast ptr addrspace(1) %q to ptr
  store i32 %v, ptr %generic, align 4
  ret void
failed:
  %pad = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %pad
}

define ptx_kernel void @k(ptr addrspace(1) %out, [2 x i32] %pair) personality ptr @personality {
  %q = invoke ptr addrspace(1) @next(ptr addrspace(1) %out) to label %fill unwind label %failed
fill:
  %v = extractvalue [2 x i32] %pair, 1
  call void @put(ptr addrspace(1) %q, i32 %v)
  ret void
failed:
  %pad = landingpad { ptr, i32 } cleanup
  %w = extractvalue [2 x i32] %pair, 0
  store i32 %w, ptr addrspace(1) %out, align 4
  unreachable
}
