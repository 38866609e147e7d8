; With 32-bit local pointers, a helper writes and indexes a struct that it takes by value.
; Right: it compiles.
; EXPECT: generic=0
target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define internal i32 @patched(ptr byval([8 x i32]) align 4 %table, i32 %i, i32 %j) noinline {
  %to = getelementptr inbounds i32, ptr %table, i32 %i
  store i32 1, ptr %to, align 4
  %from = getelementptr inbounds i32, ptr %table, i32 %j
  %v = load i32, ptr %from, align 4
  ret i32 %v
}

define ptx_kernel void @k(ptr %out, ptr byval([8 x i32]) align 4 %table, i32 %a, i32 %b) {
  %i = and i32 %a, 7
  %j = and i32 %b, 7
  %v = call i32 @patched(ptr byval([8 x i32]) align 4 %table, i32 %i, i32 %j)
  store i32 %v, ptr %out, align 4
  ret void
}
