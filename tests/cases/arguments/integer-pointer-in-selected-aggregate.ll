; Selects between two [2 x i64] slices and stores through the first word. Right: the store is global, under the rule for selects of launched words.
; EXPECT: stack=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k([2 x i64] %a, [2 x i64] %b, i32 %i) {
  %c = icmp eq i32 %i, 1
  %s = select i1 %c, [2 x i64] %a, [2 x i64] %b
  %w = extractvalue [2 x i64] %s, 0
  %n = extractvalue [2 x i64] %s, 1
  %p = inttoptr i64 %w to ptr
  store i64 %n, ptr %p
  ret void
}

