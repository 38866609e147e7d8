; Asm declares a register after a closed block and leaves a shared address in it for other asm to store. Right: the pointer read back stays generic.
; LACKS: ld\.global\.b32
target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [4 x i32] undef, align 4

define ptx_kernel void @k(ptr %out, ptr %box) {
  store i32 7, ptr addrspace(3) @tile
  %x = call i32 asm sideeffect "{ .reg .b32 u; mov.b32 u, 0; } .reg .b64 kept; mov.b64 kept, $1; mov.b32 $0, 0;", "=r,l"(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  call void asm sideeffect "st.u64 [$0], kept;", "l,~{memory}"(ptr %box)
  %p = load ptr, ptr %box
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
