; A kernel of internal linkage takes a struct by value, and an array that it never reads.
; Right: they keep their alignment, by which the host lays them out.
; HAS: \.align 4 \.b8 k_param_1\[16\],\s+\.param \.align 2 \.b8 k_param_2
; LACKS: \.align 16|\.visible|launched
target triple = "nvptx64-nvidia-cuda"

define internal ptx_kernel void @k(i32 %i, ptr byval([4 x i32]) align 4 %table, [3 x i16] %unused, ptr %out) {
  %m = and i32 %i, 3
  %at = getelementptr inbounds i32, ptr %table, i32 %m
  %v = load i32, ptr %at, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
