; Six numbers are stored to a stack array, and one path replaces one of them.
; Right: no constant stands in for the array.
; EXPECT: generic=0 nc=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %i, i1 %c) {
entry:
  %table = alloca [7 x i64], align 8
  store double 0.25, ptr %table, align 8
  %at1 = getelementptr inbounds i8, ptr %table, i64 8
  store i64 -3, ptr %at1, align 8
  %at2 = getelementptr inbounds i8, ptr %table, i64 16
  store double 1.5, ptr %at2, align 8
  %at3 = getelementptr inbounds i8, ptr %table, i64 24
  store i64 0, ptr %at3, align 8
  %at4 = getelementptr inbounds i8, ptr %table, i64 32
  store i64 77, ptr %at4, align 8
  %at5 = getelementptr inbounds i8, ptr %table, i64 40
  store double -8.0, ptr %at5, align 8
  br i1 %c, label %change, label %read
change:
  store i64 5, ptr %at4, align 8
  br label %read
read:
  %index = urem i32 %i, 6
  %at = getelementptr inbounds i64, ptr %table, i32 %index
  %x = load i64, ptr %at, align 8
  store i64 %x, ptr %out, align 8
  ret void
}
