; A pointer walks a shared table in steps of %n words, with no `inbounds`, and stops once it is past
; the end. A step of 2^29 words or more leaves the table by 2 GiB or more.
; Right: such a step ends the loop, so the comparison needs more than the low 32 bits.
; LACKS: setp\.(lt|le|gt|ge)\.s32
target triple = "nvptx64-nvidia-cuda"

@table = internal addrspace(3) global [16 x i32] undef

define ptx_kernel void @walk(ptr %out, i32 %n) {
entry:
  %first = addrspacecast ptr addrspace(3) @table to ptr
  %end = getelementptr i32, ptr %first, i64 16
  %odd = or i32 %n, 1
  %step = zext i32 %odd to i64
  br label %loop
loop:
  %p = phi ptr [ %first, %entry ], [ %next, %loop ]
  %count = phi i32 [ 1, %entry ], [ %more, %loop ]
  store i32 0, ptr %p
  %more = add i32 %count, 1
  %next = getelementptr i32, ptr %p, i64 %step
  %inside = icmp ult ptr %next, %end
  br i1 %inside, label %loop, label %done
done:
  store i32 %count, ptr %out
  ret void
}
