; Inline asm writes a variable as `counts[0]`. Right: the variable is read before and after, coherently.
; EXPECT: nc=0
; HAS: ld\.global[\s\S]*st\.global\.u32 counts\[0\][\s\S]*ld\.global
; RUN: no
target triple = "nvptx64-nvidia-cuda"

@counts = addrspace(1) global [4 x i32] zeroinitializer, align 4

define ptx_kernel void @change(ptr noalias %out, i32 %value) {
  %before = load i32, ptr addrspace(1) @counts
  call void asm sideeffect "st.global.u32 counts[$0], $1;", "n,r,~{memory}"(i32 0, i32 %value)
  %after = load i32, ptr addrspace(1) @counts
  %change = sub i32 %after, %before
  store i32 %change, ptr %out
  ret void
}
