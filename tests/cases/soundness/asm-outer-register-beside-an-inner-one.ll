; Asm with a register of its own leaves a shared address in an outer one. Right: the pointer read back stays generic.
; LACKS: ld\.global\.b32
target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [4 x i32] undef, align 4

define ptx_kernel void @k(ptr %out, ptr %box) {
  store i32 7, ptr addrspace(3) @tile
  call void asm sideeffect ".reg .b64 kept;", ""()
  %x = call i32 asm sideeffect "{ .reg .b32 u; mov.b64 kept, $1; mov.b32 u, 0; mov.b32 $0, u; }", "=r,l"(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
  %q = call ptr asm sideeffect "mov.b64 $0, kept;", "=l"()
  store volatile ptr %q, ptr %box
  %p = load volatile ptr, ptr %box
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
