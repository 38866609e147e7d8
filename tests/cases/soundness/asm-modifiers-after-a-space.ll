; ptxas takes spaces between an instruction's modifiers, so this asm is an acquire. Right: the load
; after it is coherent.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %o, ptr %flag, ptr noalias %out) {
  %f = call i32 asm sideeffect "ld .acquire .gpu .u32 $0, [$1];", "=r,l,~{memory}"(ptr %flag)
  %v = load i32, ptr %o
  %s = add i32 %v, %f
  store i32 %s, ptr %out
  ret void
}
