; Each kernel reads a mailbox, then lets the next grid start, or calls code that may synchronise.
; Right: coherent loads.
; EXPECT: nc=0
; RUN: no
target triple = "nvptx64-nvidia-cuda"

declare void @signal() memory(inaccessiblemem: readwrite)

define ptx_kernel void @by_intrinsic(ptr noalias %out, ptr %mailbox, ptr noalias %flag) {
  %request = load i32, ptr %mailbox, align 4
  call void @llvm.nvvm.griddepcontrol.launch.dependents()
  store i32 %request, ptr %out, align 4
  ret void
}

define ptx_kernel void @by_asm(ptr noalias %out, ptr %mailbox, ptr noalias %flag) {
  %request = load i32, ptr %mailbox, align 4
  call void asm sideeffect "griddepcontrol.launch_dependents;", ""()
  store i32 %request, ptr %out, align 4
  ret void
}

define ptx_kernel void @by_declaration(ptr noalias %out, ptr %mailbox, ptr noalias %flag) {
  %request = load i32, ptr %mailbox, align 4
  call void @signal()
  store i32 %request, ptr %out, align 4
  ret void
}
