; A helper of two kernels leaves a shared address in global memory. Right: what they load from there is generic.
; EXPECT: generic=2
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global i32 undef, align 4

define internal void @publish(ptr %box) noinline {
  store i32 3, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %box, align 8
  ret void
}

define ptx_kernel void @first(ptr noalias %box, ptr noalias %out) {
  call void @publish(ptr %box)
  %p = load ptr, ptr %box, align 8
  store ptr null, ptr %box, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}

define ptx_kernel void @second(ptr noalias %box, ptr noalias %out) {
  call void @publish(ptr %box)
  %p = load ptr, ptr %box, align 8
  store ptr null, ptr %box, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
