; The kernel changes one field and one table entry of a 264-byte argument. llc copies all of it to
; local memory, in every thread. Here the field lives in a register, the store to the table reaches
; the later load by a select, and the rest is read in place.
;
; EXPECT: stack=0 local=0 generic<=1
target triple = "nvptx64-nvidia-cuda"

%Job = type { i32, i32, [64 x i32] }

define ptx_kernel void @run(ptr byval(%Job) align 4 %job, ptr %out, i32 %muted) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %start = load i32, ptr %job
  %moved = add i32 %start, %block
  store i32 %moved, ptr %job

  %m = and i32 %muted, 63
  %muted.at = getelementptr inbounds %Job, ptr %job, i32 0, i32 2, i32 %m
  store i32 0, ptr %muted.at

  %now = load i32, ptr %job
  %i = and i32 %now, 63
  %level.at = getelementptr inbounds %Job, ptr %job, i32 0, i32 2, i32 %i
  %level = load i32, ptr %level.at

  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %width
  %index = add i32 %first, %thread
  %out.at = getelementptr inbounds i32, ptr %out, i32 %index
  store i32 %level, ptr %out.at
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
