; A slot's address plus a distance from memory is a shared table's address. Right: the load through it
; comes after the store to the table, as it must once inline asm hides the sum from the scheduler.
; HAS: (?s)mov\.b64 (%rd\d+), %rd\d+;.*ld\.b8\s+%r\d+, \[\1\+16\]
; HAS: (?s)st\.shared\.\S+\s+\[table\+16\].*\sld\.b8
target triple = "nvptx64-nvidia-cuda"

@table = internal addrspace(3) global [4 x i64] undef, align 4
@distance = internal addrspace(3) global [1024 x i64] undef

define ptx_kernel void @reach(ptr %out, i32 %value) {
  %slot = alloca i32
  store i32 %value, ptr %slot
  store [4 x i64] [i64 -1, i64 -2, i64 -3, i64 -4], ptr addrspace(3) @table, align 4
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr inbounds i64, ptr addrspace(3) @distance, i32 %thread
  %from = ptrtoint ptr %slot to i64
  %gap = sub i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @table to ptr) to i64), %from
  store i64 %gap, ptr addrspace(3) %own
  %back = load volatile i64, ptr addrspace(3) %own
  store i64 0, ptr addrspace(3) %own
  %sum = add i64 %from, %back
  %address = inttoptr i64 %sum to ptr
  %third = getelementptr inbounds i8, ptr %address, i64 16
  %byte = load i8, ptr %third
  %read = zext i8 %byte to i32
  store i32 %read, ptr %out
  ret void
}
