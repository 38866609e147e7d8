; Asm loads a shared address from a stack slot and stores it with st.shared. Right: the pointer read back stays generic.
; LACKS: ld\.global\.b32
target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [4 x i32] undef, align 4
@box = internal addrspace(3) global ptr undef, align 8

define ptx_kernel void @k(ptr %out) {
  %slot = alloca ptr, align 8
  store i32 7, ptr addrspace(3) @tile
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %slot
  call void asm sideeffect "{ .reg .b64 t; ld.u64 t, [$0]; st.shared.u64 [$1], t; }", "l,l,~{memory}"(ptr %slot, ptr addrspace(3) @box)
  %p = load ptr, ptr addrspace(3) @box
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
