; The address of a constant comes out of a table and goes through shared memory, all of which LLVM sees
; through. Right: the read stays volatile.
; HAS: ld\.volatile
target triple = "nvptx64-nvidia-cuda"

@words = internal addrspace(1) constant [2 x i32] [i32 5, i32 9]
@table = addrspace(1) constant [2 x ptr] [ptr null, ptr addrspacecast (ptr addrspace(1) @words to ptr)]
@cursors = internal addrspace(3) global [1024 x ptr] undef

define ptx_kernel void @k(ptr noalias %out, i32 %n) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %entry = getelementptr inbounds ptr, ptr addrspacecast (ptr addrspace(1) @table to ptr), i64 1
  %start = load ptr, ptr %entry
  %cursor = getelementptr inbounds ptr, ptr addrspace(3) @cursors, i32 %thread
  store ptr %start, ptr addrspace(3) %cursor
  %again = load ptr, ptr addrspace(3) %cursor
  %i = and i32 %n, 1
  %at = getelementptr inbounds i32, ptr %again, i32 %i
  %value = load volatile i32, ptr %at
  %mine = getelementptr inbounds i32, ptr %out, i32 %thread
  store i32 %value, ptr %mine
  ret void
}
