; Each trip allocates a word, and reads that of the trip before. Right: they are different words.
; ARGS: --arch sm_90
; HAS: \balloca\.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
entry:
  %first = alloca i32
  store i32 100, ptr %first
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi ptr [ %first, %entry ], [ %new, %loop ]
  %new = alloca i32
  store i32 %i, ptr %new
  %value = load i32, ptr %old
  %at = getelementptr i32, ptr %out, i32 %i
  store i32 %value, ptr %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}
