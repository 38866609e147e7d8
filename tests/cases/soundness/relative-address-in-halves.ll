; The distance from a shared array to a buffer goes through memory in two halves, and a store follows it.
; Right: the store is not shared, and the load of the buffer is coherent.
; EXPECT: nc=0
; LACKS: st\.shared\.b16
target triple = "nvptx64-nvidia-cuda"

@halves = internal addrspace(3) global [2048 x i32] undef, align 8
@tile = internal addrspace(3) global [4 x i32] undef, align 4

define ptx_kernel void @relative(ptr noalias %out, ptr noalias align 4 %in) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %base = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %target = ptrtoint ptr %in to i64
  %distance = sub i64 %target, %base
  %low.at = getelementptr inbounds i64, ptr addrspace(3) @halves, i32 %tid
  %high.at = getelementptr inbounds i8, ptr addrspace(3) %low.at, i32 4
  store i64 %distance, ptr addrspace(3) %low.at, align 8
  %low = load volatile i32, ptr addrspace(3) %low.at, align 4
  %high = load volatile i32, ptr addrspace(3) %high.at, align 4
  %low.wide = zext i32 %low to i64
  %high.wide = zext i32 %high to i64
  %shifted = shl i64 %high.wide, 32
  %step = or i64 %shifted, %low.wide
  %sum = add i64 %base, %step
  %p = inttoptr i64 %sum to ptr
  store i16 7, ptr %p, align 4
  %v = load i32, ptr %in, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
