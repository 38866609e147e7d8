; A word from an argument passes through four phis of 32 entries each, and is stored in a slot.
; Right: the kernel compiles at once, though a million paths lead to the store.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr byval([4 x i32]) align 4 %a, ptr %out, i64 %j, i32 %c1, i32 %c2, i32 %c3, i32 %c4) {
b0:
  %slot = alloca [4 x i32]
  %at = getelementptr i8, ptr %a, i64 4
  %w0 = load i32, ptr %at
  %v0 = load i32, ptr %a
  switch i32 %c1, label %d1 [i32 0, label %b1 i32 1, label %b1 i32 2, label %b1 i32 3, label %b1 i32 4, label %b1 i32 5, label %b1 i32 6, label %b1 i32 7, label %b1 i32 8, label %b1 i32 9, label %b1 i32 10, label %b1 i32 11, label %b1 i32 12, label %b1 i32 13, label %b1 i32 14, label %b1 i32 15, label %b1 i32 16, label %b1 i32 17, label %b1 i32 18, label %b1 i32 19, label %b1 i32 20, label %b1 i32 21, label %b1 i32 22, label %b1 i32 23, label %b1 i32 24, label %b1 i32 25, label %b1 i32 26, label %b1 i32 27, label %b1 i32 28, label %b1 i32 29, label %b1 i32 30, label %b1]
d1:
  br label %b1
b1:
  %w1 = phi i32 [ %v0, %d1 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ], [ %w0, %b0 ]
  switch i32 %c2, label %d2 [i32 0, label %b2 i32 1, label %b2 i32 2, label %b2 i32 3, label %b2 i32 4, label %b2 i32 5, label %b2 i32 6, label %b2 i32 7, label %b2 i32 8, label %b2 i32 9, label %b2 i32 10, label %b2 i32 11, label %b2 i32 12, label %b2 i32 13, label %b2 i32 14, label %b2 i32 15, label %b2 i32 16, label %b2 i32 17, label %b2 i32 18, label %b2 i32 19, label %b2 i32 20, label %b2 i32 21, label %b2 i32 22, label %b2 i32 23, label %b2 i32 24, label %b2 i32 25, label %b2 i32 26, label %b2 i32 27, label %b2 i32 28, label %b2 i32 29, label %b2 i32 30, label %b2]
d2:
  br label %b2
b2:
  %w2 = phi i32 [ %v0, %d2 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ], [ %w1, %b1 ]
  switch i32 %c3, label %d3 [i32 0, label %b3 i32 1, label %b3 i32 2, label %b3 i32 3, label %b3 i32 4, label %b3 i32 5, label %b3 i32 6, label %b3 i32 7, label %b3 i32 8, label %b3 i32 9, label %b3 i32 10, label %b3 i32 11, label %b3 i32 12, label %b3 i32 13, label %b3 i32 14, label %b3 i32 15, label %b3 i32 16, label %b3 i32 17, label %b3 i32 18, label %b3 i32 19, label %b3 i32 20, label %b3 i32 21, label %b3 i32 22, label %b3 i32 23, label %b3 i32 24, label %b3 i32 25, label %b3 i32 26, label %b3 i32 27, label %b3 i32 28, label %b3 i32 29, label %b3 i32 30, label %b3]
d3:
  br label %b3
b3:
  %w3 = phi i32 [ %v0, %d3 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ], [ %w2, %b2 ]
  switch i32 %c4, label %d4 [i32 0, label %b4 i32 1, label %b4 i32 2, label %b4 i32 3, label %b4 i32 4, label %b4 i32 5, label %b4 i32 6, label %b4 i32 7, label %b4 i32 8, label %b4 i32 9, label %b4 i32 10, label %b4 i32 11, label %b4 i32 12, label %b4 i32 13, label %b4 i32 14, label %b4 i32 15, label %b4 i32 16, label %b4 i32 17, label %b4 i32 18, label %b4 i32 19, label %b4 i32 20, label %b4 i32 21, label %b4 i32 22, label %b4 i32 23, label %b4 i32 24, label %b4 i32 25, label %b4 i32 26, label %b4 i32 27, label %b4 i32 28, label %b4 i32 29, label %b4 i32 30, label %b4]
d4:
  br label %b4
b4:
  %w4 = phi i32 [ %v0, %d4 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ], [ %w3, %b3 ]
  store i32 %w4, ptr %slot
  %i = and i64 %j, 0
  %q = getelementptr i32, ptr %slot, i64 %i
  %x = load i32, ptr %q
  store i32 %x, ptr %out
  ret void
}
