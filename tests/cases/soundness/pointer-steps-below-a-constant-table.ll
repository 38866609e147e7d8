; The kernel itself walks down a constant table until it is below the start, and measures how far.
; Right: the loop ends, in LLVM's hands too, and the distance is negative.
; EXPECT: generic=0
; LACKS: setp\.[lg][te]\.u64
target triple = "nvptx64-nvidia-cuda"

@table = addrspace(4) global [4 x i32] [i32 1, i32 2, i32 4, i32 8], align 4

define ptx_kernel void @backwards(ptr %out, i32 %n) {
entry:
  %first = addrspacecast ptr addrspace(4) @table to ptr
  %m = and i32 %n, 3
  %last = getelementptr i32, ptr %first, i32 %m
  br label %loop
loop:
  %p = phi ptr [ %last, %entry ], [ %previous, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %v = load i32, ptr %p, align 4
  %t = add i32 %s, %v
  %previous = getelementptr i8, ptr %p, i64 -4
  %more = icmp uge ptr %previous, %first
  br i1 %more, label %loop, label %done
done:
  %end = ptrtoint ptr %previous to i64
  %start = ptrtoint ptr %first to i64
  %distance = sub i64 %end, %start
  %wide = zext i32 %t to i64
  %sum = add i64 %wide, %distance
  store i64 %sum, ptr %out, align 8
  ret void
}
