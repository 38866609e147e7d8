; LLVM computes the address at twice the index from the one at the index, by a new offset in bytes.
; Right: that is not taken for the offset in words beside it, and all three bytes are read.
; HAS: (?s)(ld\.global.*){3}
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %out, ptr noalias %in, i32 %n) {
  %low = and i32 %n, 7
  %i = zext i32 %low to i64
  %once = getelementptr inbounds i8, ptr %in, i64 %i
  %five.times = getelementptr inbounds i32, ptr %once, i64 %i
  %double = shl nsw i64 %i, 1
  %twice = getelementptr inbounds i8, ptr %in, i64 %double
  %x = load i8, ptr %five.times
  %y = load i8, ptr %twice
  %z = load i8, ptr %once
  %difference = sub i8 %x, %y
  %result = xor i8 %difference, %z
  store i8 %result, ptr %out
  ret void
}
