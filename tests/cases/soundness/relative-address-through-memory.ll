; A distance in words from a global buffer to a shared array goes through shared memory. Right: the load is not global.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@words = internal addrspace(3) global [4 x i64] undef, align 8
@tile = internal addrspace(3) global [4 x i32] undef, align 4

define ptx_kernel void @relative(ptr %out, ptr align 4 %in, i32 %x) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %tid
  store i32 %x, ptr %mine, align 4
  %base = ptrtoint ptr %in to i64
  %target = ptrtoint ptr %mine to i64
  %bytes = sub i64 %target, %base
  %count = ashr i64 %bytes, 2
  %cell = getelementptr inbounds i64, ptr addrspace(3) @words, i32 %tid
  store i64 %count, ptr addrspace(3) %cell, align 8
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %first = load i64, ptr addrspace(3) @words, align 8
  %step = shl i64 %first, 2
  %sum = add i64 %base, %step
  %p = inttoptr i64 %sum to ptr
  %v = load i32, ptr %p, align 4
  %result = getelementptr inbounds i32, ptr %out, i32 %tid
  store i32 %v, ptr %result, align 4
  ret void
}
