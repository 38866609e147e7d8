; Indexes a local array of the addresses of two by-value arguments. Right: a select in parameter space, and no copy.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([16 x i32]) align 4 %a, ptr byval([16 x i32]) align 4 %b, i32 %n) {
  %tables = alloca [2 x ptr], align 8
  store ptr %a, ptr %tables, align 8
  %second = getelementptr inbounds ptr, ptr %tables, i64 1
  store ptr %b, ptr %second, align 8
  %i = and i32 %n, 1
  %entry = getelementptr inbounds ptr, ptr %tables, i32 %i
  %table = load ptr, ptr %entry, align 8
  %element = getelementptr inbounds i32, ptr %table, i32 %n
  %v = load i32, ptr %element, align 4
  store i32 %v, ptr %out, align 4
  ret void
}

