; A helper gets an address in shared memory, writes through it and hands it on to another.
; Right: both take it in shared space, so that nothing converts it.
; EXPECT: generic=0 stack=0
; LACKS: cvta(\.to)?\.shared
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [1024 x i32] undef, align 4

define internal i32 @get(ptr %p) noinline {
  %x = load i32, ptr %p, align 4
  ret i32 %x
}

define internal i32 @put_and_get(ptr %p, i32 %x) noinline {
  store i32 %x, ptr %p, align 4
  %y = call i32 @get(ptr %p)
  ret i32 %y
}

define ptx_kernel void @k(ptr %out, i32 %x) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %t
  %y = call i32 @put_and_get(ptr %own, i32 %x)
  %to = getelementptr inbounds i32, ptr %out, i32 %t
  store i32 %y, ptr %to, align 4
  ret void
}
