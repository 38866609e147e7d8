; A one-way phi of null meets the address of a stack slot, and the result is written if it is not null.
; Right: compiles.
; EXPECT: generic<=1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @maybe(ptr %out, i1 %want, i32 %v) {
entry:
  %slot = alloca i32, align 4
  store i32 1, ptr %slot, align 4
  br label %start

start:
  %none = phi ptr [ null, %entry ]
  br i1 %want, label %take, label %join

take:
  br label %join

join:
  %p = phi ptr [ %slot, %take ], [ %none, %start ]
  %has = icmp ne ptr %p, null
  br i1 %has, label %write, label %done

write:
  store i32 %v, ptr %p, align 4
  br label %done

done:
  %r = load i32, ptr %slot, align 4
  store i32 %r, ptr %out, align 4
  ret void
}
