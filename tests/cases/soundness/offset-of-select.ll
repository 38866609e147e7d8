; A rule moves offsets into the arms of a select, so some plans hold an offset from undef.
; Right: every plan compiles.
; ARGS: --rules tests/cases/soundness/offset-of-select.rules
; EXPECT: stack=0
target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @kernel(ptr noalias %out, ptr byval([24 x i32]) align 8 "nvvm.grid_constant" captures(none) %a1, ptr noalias readonly %a2, i32 %n, i32 %m) {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %ctaid = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %ntid = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %first = mul i32 %ctaid, %ntid
  %thread = add i32 %first, %tid
  %v3 = and i32 %tid, 2
  %v4 = icmp ne i32 %v3, 0
  %v5 = select i1 %v4, ptr %a1, ptr %a2
  %v6 = getelementptr i8, ptr %v5, i64 48
  %v7 = and i32 %tid, 1
  %v8 = add nuw nsw i32 %v7, 1
  %v9 = zext i32 %v8 to i64
  %v10 = getelementptr i32, ptr %v6, i64 %v9
  %v11 = load float, ptr %v10, align 4, !invariant.load !{}
  %v12 = bitcast float %v11 to i32
  %v13 = zext i32 %v12 to i64
  %v14 = mul i64 7, 33
  %v15 = add i64 %v14, %v13
  %v16 = getelementptr inbounds i64, ptr %out, i32 %thread
  store i64 %v15, ptr %v16, align 4
  ret void
}
