; Two helpers are each called with a global and a shared pointer. One is noduplicate, and the other calls
; what is. Right: neither is copied.
; EXPECT: generic=2
; LACKS: (get|wait)_\$_
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global i32 undef, align 4

define internal i32 @get(ptr %p) noinline noduplicate {
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

define internal i32 @wait(ptr %p) noinline convergent {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0) noduplicate
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

define ptx_kernel void @k(ptr %out, ptr %in) {
  %shared = addrspacecast ptr addrspace(3) @tile to ptr
  store atomic i32 5, ptr %shared monotonic, align 4
  %a = call i32 @wait(ptr %in)
  %b = call i32 @wait(ptr %shared)
  %c = call i32 @get(ptr %in)
  %d = call i32 @get(ptr %shared)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  store i32 %sum, ptr %out, align 4
  ret void
}
