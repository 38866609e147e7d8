; A loop over a stack array holds inline asm that declares a register outside all braces.
; Right: the loop is not unrolled, as ptxas refuses a second declaration.
; EXPECT: generic=0
; LACKS: (?s)\.reg \.u32 square.*\.reg \.u32 square
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @cubes(ptr %out, ptr %in) {
entry:
  %cubes = alloca [4 x i32], align 4
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %from = getelementptr inbounds i32, ptr %in, i64 %i
  %x = load i32, ptr %from
  %cube = call i32 asm sideeffect ".reg .u32 square; mul.lo.u32 square, $1, $1; mul.lo.u32 $0, square, $1;", "=r,r"(i32 %x)
  %to = getelementptr inbounds i32, ptr %cubes, i64 %i
  store i32 %cube, ptr %to
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, 4
  br i1 %done, label %exit, label %fill
exit:
  %last.at = getelementptr inbounds i8, ptr %cubes, i64 12
  %last = load i32, ptr %last.at
  store i32 %last, ptr %out
  ret void
}
