; A function that is called through a pointer has a helper publish a constant address. Right: another kernel that loads the pointer keeps it generic.
; RUN: no
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"
@c = addrspace(4) global i32 7
@slot = addrspace(1) global ptr null
@hook = addrspace(1) global ptr @setup
define internal void @publish() noinline { store ptr addrspacecast (ptr addrspace(4) @c to ptr), ptr addrspace(1) @slot
 ret void }
define internal void @setup() noinline { call void @publish()
 ret void }
define ptx_kernel void @first() { %f = load ptr, ptr addrspace(1) @hook
 call void %f()
 ret void }
define ptx_kernel void @k(ptr %out) { %p = load ptr, ptr addrspace(1) @slot
 %x = load i32, ptr %p
 store i32 %x, ptr %out
 ret void }
