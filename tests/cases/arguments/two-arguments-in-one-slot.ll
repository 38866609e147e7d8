; Stores two aggregate arguments side by side in one slot and indexes each. Right: both are read in place.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, [16 x i32] %a, [16 x i32] %b, i32 %i) {
  %m = alloca {[16 x i32], [16 x i32]}
  store [16 x i32] %a, ptr %m
  %h = getelementptr inbounds i8, ptr %m, i64 64
  store [16 x i32] %b, ptr %h
  %j = and i32 %i, 15
  %p = getelementptr inbounds i32, ptr %m, i32 %j
  %q = getelementptr inbounds i32, ptr %h, i32 %j
  %v = load i32, ptr %p
  %w = load i32, ptr %q
  %s = add i32 %v, %w
  store i32 %s, ptr %out
  ret void
}

