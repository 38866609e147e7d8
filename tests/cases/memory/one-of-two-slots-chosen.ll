; A store and a load go through a select between two scalar slots.
; Right: the slots stay in registers.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @tally(ptr %out, i32 %x) {
  %even = alloca i32
  %odd = alloca i32
  store i32 10, ptr %even
  store i32 20, ptr %odd
  %is.odd = trunc i32 %x to i1
  %chosen = select i1 %is.odd, ptr %odd, ptr %even
  %old = load i32, ptr %chosen
  %new = add i32 %old, %x
  store i32 %new, ptr %chosen
  %a = load i32, ptr %even
  %b = load i32, ptr %odd
  %difference = sub i32 %a, %b
  store i32 %difference, ptr %out
  ret void
}
