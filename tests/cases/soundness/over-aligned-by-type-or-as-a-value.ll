; One argument is aligned to 64 by its type alone, a first-class one to 32, and a grid constant to 128.
; Right: each index is added.
; EXPECT: stack=0
; LACKS: \bor\.b64
target triple = "nvptx64-nvidia-cuda"

define internal i32 @get(ptr align 128 %table, i64 %i) noinline {
  %at = getelementptr inbounds i32, ptr %table, i64 %i
  %v = load i32, ptr %at, align 4
  ret i32 %v
}

define ptx_kernel void @k(ptr byval(<16 x i32>) %a, <8 x i32> %b, ptr byval([32 x i32]) align 128 "nvvm.grid_constant" %c, ptr %out) {
  %slot = alloca <8 x i32>, align 32
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %mixed = xor i32 %block, 5
  %i = and i32 %mixed, 7
  %wide = zext i32 %i to i64
  %a.at = getelementptr inbounds i32, ptr %a, i64 %wide
  %x = load i32, ptr %a.at, align 4
  store <8 x i32> %b, ptr %slot, align 32
  %b.at = getelementptr inbounds i32, ptr %slot, i64 %wide
  %y = load i32, ptr %b.at, align 4
  %z = call i32 @get(ptr align 128 %c, i64 %wide)
  %xy = add i32 %x, %y
  %sum = add i32 %xy, %z
  %mine = getelementptr inbounds i32, ptr %out, i32 %block
  store i32 %sum, ptr %mine, align 4
  ret void
}
