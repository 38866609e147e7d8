; Steps up to 4 GiB below a stack slot, with no `inbounds`, and compares. Right: the result is lower.
; HAS: cvta\.local
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %n) {
  %slot = alloca [4 x i32]
  %wide = zext i32 %n to i64
  %back = sub i64 -1, %wide
  %below = getelementptr i8, ptr %slot, i64 %back
  %lower = icmp ult ptr %below, %slot
  %word = zext i1 %lower to i32
  store i32 %word, ptr %out
  ret void
}
