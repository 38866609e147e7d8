; A pointer goes through shared memory, and LLVM finds it equal to the argument. One is indexed in words
; and the other in pairs. Right: the two loads are not taken for neighbours.
; LACKS: ld\.global\S*\.v2
target triple = "nvptx64-nvidia-cuda"

@cursor = internal addrspace(3) global ptr undef

define ptx_kernel void @k(ptr %out, ptr %in, i32 %n) {
  store ptr %in, ptr addrspace(3) @cursor
  %again = load ptr, ptr addrspace(3) @cursor
  %even = and i32 %n, 12
  %i = zext i32 %even to i64
  %word = getelementptr inbounds i32, ptr %in, i64 %i
  %pair = getelementptr inbounds i64, ptr %again, i64 %i
  %half = getelementptr inbounds i8, ptr %pair, i64 4
  %x = load i32, ptr %word, align 8
  %y = load i32, ptr %half, align 4
  %difference = sub i32 %x, %y
  store i32 %difference, ptr %out
  ret void
}
