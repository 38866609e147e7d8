; A slot gets its upper half first, then a lower half that is computed later, and is read whole.
; Right: both halves reach the output. LLVM 22 joins them before the lower one exists.
; EXPECT: stack=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @join(ptr %out, ptr %in) {
  %slot = alloca [16 x i8], align 16
  %upper = load <2 x i32>, ptr %in, align 8
  %second = getelementptr i8, ptr %slot, i64 8
  store <2 x i32> %upper, ptr %second, align 8
  %lower = mul <2 x i32> %upper, <i32 3, i32 5>
  store <2 x i32> %lower, ptr %slot, align 16
  %whole = load <4 x i32>, ptr %slot, align 16
  store <4 x i32> %whole, ptr %out, align 16
  ret void
}
