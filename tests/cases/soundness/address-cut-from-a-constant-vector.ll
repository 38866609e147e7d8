; LLVM's optimiser leaves an address as the low half of a constant vector, beside an overlapping wide
; copy that stock LLVM gets wrong. Right: the reference runs this on the CPU, and the copy is a move.
; LACKS: st\.global\.b8
target triple = "nvptx64-nvidia-cuda"

@table = internal addrspace(4) global [2 x i32] [i32 5, i32 6]

define ptx_kernel void @shift(ptr %words) {
  %first = load i32, ptr inttoptr (i64 trunc (i128 bitcast (<2 x i64> <i64 ptrtoint (ptr addrspacecast (ptr addrspace(4) @table to ptr) to i64), i64 7> to i128) to i64) to ptr)
  %all = load <32 x i32>, ptr %words, align 4
  %next = getelementptr i32, ptr %words, i64 1
  store <32 x i32> %all, ptr %next, align 4
  store i32 %first, ptr %words
  ret void
}
