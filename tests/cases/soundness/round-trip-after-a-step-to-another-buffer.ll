; Steps from %out by the distance to %in, makes the result an integer and a pointer again, and
; stores through it. That pointer is based on %in, which went into it. Right: %in is read coherently.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @rewrite(ptr noalias %out, ptr noalias %in, i32 %x) {
  %before = load i32, ptr %in
  %to = ptrtoint ptr %in to i64
  %from = ptrtoint ptr %out to i64
  %distance = sub i64 %to, %from
  %stepped = getelementptr i8, ptr %out, i64 %distance
  %number = ptrtoint ptr %stepped to i64
  %again = inttoptr i64 %number to ptr
  store i32 %x, ptr %again
  %after = load i32, ptr %in
  %sum = add i32 %before, %after
  store i32 %sum, ptr %out
  ret void
}
