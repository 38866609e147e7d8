; No space parts the first asm's mnemonic from its operands. It splits the argument's address into
; halves, through which the kernel then writes. Right: the argument is copied.
; EXPECT: cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %o, i32 %i, ptr byval([8 x i32]) align 4 %a) {
  %h = call {i32,i32} asm "mov.b64{$0,$1},$2;", "=r,=r,l"(ptr %a)
  %lo = extractvalue {i32,i32} %h, 0
  %hi = extractvalue {i32,i32} %h, 1
  %p = call ptr asm "mov.b64 $0, {$1,$2};", "=l,r,r"(i32 %lo, i32 %hi)
  store i32 %i, ptr %p
  %v = load i32, ptr %a
  store i32 %v, ptr %o
  ret void
}
