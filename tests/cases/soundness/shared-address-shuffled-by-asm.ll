; Lane 0 offers a shared address to a shuffle in inline asm in one branch, and lane 1 takes it in the other and
; publishes it. Right: the load through the published pointer stays generic.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global i32 undef

define ptx_kernel void @pass_on(ptr %out, ptr %board) "nvvm.reqntid"="2" {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %offers = icmp eq i32 %lane, 0
  br i1 %offers, label %offer, label %take
offer:
  store i32 42, ptr addrspace(3) @tile
  %address = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %low = trunc i64 %address to i32
  %upper = lshr i64 %address, 32
  %high = trunc i64 %upper to i32
  call i32 asm sideeffect "shfl.sync.idx.b32 $0, $1, 0, 31, 3;", "=r,r"(i32 %low) convergent
  call i32 asm sideeffect "shfl.sync.idx.b32 $0, $1, 0, 31, 3;", "=r,r"(i32 %high) convergent
  br label %read
take:
  %got.low = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 3, i32 0, i32 0, i32 31)
  %got.high = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 3, i32 0, i32 0, i32 31)
  store i32 %got.low, ptr %board, align 8
  %second = getelementptr i32, ptr %board, i64 1
  store i32 %got.high, ptr %second
  br label %read
read:
  call void @llvm.nvvm.bar.warp.sync(i32 3)
  %pointer = load ptr, ptr %board
  %value = load i32, ptr %pointer
  call void @llvm.nvvm.bar.warp.sync(i32 3)
  store i32 %value, ptr %out
  ret void
}
