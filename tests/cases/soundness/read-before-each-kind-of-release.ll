; Each kernel reads a mailbox, then releases it in another way. Right: coherent loads.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"

define internal void @signal(ptr %flag) noinline {
  store atomic i32 1, ptr %flag syncscope("device") release, align 4
  ret void
}

define ptx_kernel void @by_exchange(ptr noalias %out, ptr %mailbox, ptr noalias %flag) {
  %request = load i32, ptr %mailbox, align 4
  %old = atomicrmw xchg ptr %flag, i32 1 release, align 4
  store i32 %request, ptr %out, align 4
  ret void
}

define ptx_kernel void @by_compare(ptr noalias %out, ptr %mailbox, ptr noalias %flag) {
  %request = load i32, ptr %mailbox, align 4
  %old = cmpxchg ptr %flag, i32 0, i32 1 release monotonic, align 4
  store i32 %request, ptr %out, align 4
  ret void
}

define ptx_kernel void @in_a_helper(ptr noalias %out, ptr %mailbox, ptr noalias %flag) {
  %request = load i32, ptr %mailbox, align 4
  call void @signal(ptr %flag)
  store i32 %request, ptr %out, align 4
  ret void
}

define ptx_kernel void @by_asm_store(ptr noalias %out, ptr %mailbox, ptr noalias %flag) {
  %request = load i32, ptr %mailbox, align 4
  call void asm sideeffect "st.release.gpu.u32 [$0], 1;", "l,~{memory}"(ptr %flag)
  store i32 %request, ptr %out, align 4
  ret void
}

define ptx_kernel void @by_asm_reduction(ptr noalias %out, ptr %mailbox, ptr noalias %flag) {
  %request = load i32, ptr %mailbox, align 4
  call void asm sideeffect "red.release.sys.or.b32 [$0], 1;", "l,~{memory}"(ptr %flag)
  store i32 %request, ptr %out, align 4
  ret void
}
