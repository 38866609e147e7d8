; Asm polls a flag behind a restrict argument, through an address that it converts first. Right: the load after it is coherent.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %out, ptr noalias %a) {
  %r = call i32 asm sideeffect "{ .reg .b64 t; .reg .pred p; cvta.to.global.u64 t, $1; L: ld.acquire.gpu.u32 $0, [t]; setp.eq.u32 p, $0, 0; @p bra L; }", "=r,l,~{memory}"(ptr %a)
  %d = getelementptr inbounds i32, ptr %a, i64 1
  %v = load i32, ptr %d
  store i32 %v, ptr %out
  ret void
}
