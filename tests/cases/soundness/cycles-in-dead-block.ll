; A block that nothing reaches holds an aggregate and an address that are their own operands.
; Right: it compiles, and the argument is read in place.
; EXPECT: stack=0 local=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, [4 x i32] %a, ptr byval([4 x i32]) align 4 %b, i32 %i) {
  %m = and i32 %i, 3
  %at = getelementptr i32, ptr %b, i32 %m
  br label %done
dead:
  %p = getelementptr i8, ptr %p, i64 4
  %q = select i1 true, ptr %q, ptr %b
  %changed = insertvalue [4 x i32] %a, i32 1, 0
  %again = insertvalue [4 x i32] %again, i32 1, 0
  store [4 x i32] %changed, ptr %p
  store [4 x i32] %again, ptr %q
  br label %done
done:
  %from = phi ptr [ %at, %0 ], [ %p, %dead ]
  %v = load i32, ptr %from
  %w = extractvalue [4 x i32] %a, 2
  %sum = add i32 %v, %w
  store i32 %sum, ptr %out
  ret void
}
