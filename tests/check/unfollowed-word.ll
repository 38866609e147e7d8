; Stores, and never follows, a 32-bit argument word made a pointer. Right: the stored bits are the same.
target triple = "nvptx-nvidia-cuda"
@g8 = internal addrspace(3) global [64 x [2 x ptr]] undef
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @kernel(ptr noalias %out, [5 x i32] %a1, i32 %n, i32 %m) {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %ctaid = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %ntid = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %first = mul i32 %ctaid, %ntid
  %thread = add i32 %first, %tid
  %v2 = extractvalue [5 x i32] %a1, 2
  %v3 = and i32 %n, 2
  %v4 = icmp ne i32 %v3, 0
  %v5 = extractvalue [5 x i32] %a1, 2
  %v6 = select i1 %v4, i32 %v2, i32 %v5
  %v7 = inttoptr i32 %v6 to ptr
  %v9 = getelementptr inbounds [2 x ptr], ptr addrspacecast (ptr addrspace(3) @g8 to ptr), i32 %tid
  store ptr %v7, ptr %v9, align 4
  %v10 = getelementptr inbounds nuw i8, ptr %v9, i64 4
  store ptr %v7, ptr %v10, align 4
  %v11 = getelementptr inbounds i64, ptr %out, i32 %thread
  store i64 7, ptr %v11, align 4
  ret void
}
