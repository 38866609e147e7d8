; A helper returns a reference into a by-value argument with no attributes, which is only read. Right: no copy.
; EXPECT: stack=0
target triple = "nvptx64-nvidia-cuda"

define internal ptr @at(ptr %table, i32 %i) noinline {
  %p = getelementptr inbounds i32, ptr %table, i32 %i
  ret ptr %p
}

define ptx_kernel void @k(ptr byval([32 x i32]) align 4 %a, ptr %out, i32 %n) {
  %i = and i32 %n, 1
  %p = call ptr @at(ptr %a, i32 %i)
  %v = load i32, ptr %p, align 4
  %first = load i32, ptr %a, align 4
  %sum = add i32 %v, %first
  store i32 %sum, ptr %out, align 4
  ret void
}
