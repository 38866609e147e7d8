; A helper of two kernels leaves a shared address in a slot that held a global one. Right: a generic load in each.
; EXPECT: generic=2
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global i32 undef, align 4

define internal void @aim(ptr %slot) noinline {
  store i32 3, ptr addrspace(3) @tile, align 4
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %slot, align 8
  ret void
}

define ptx_kernel void @first(ptr noalias %in, ptr noalias %out) {
  %slot = alloca ptr, align 8
  store ptr %in, ptr %slot, align 8
  call void @aim(ptr %slot)
  %p = load ptr, ptr %slot, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}

define ptx_kernel void @second(ptr noalias %in, ptr noalias %out) {
  %slot = alloca ptr, align 8
  store ptr %in, ptr %slot, align 8
  call void @aim(ptr %slot)
  %p = load ptr, ptr %slot, align 8
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
