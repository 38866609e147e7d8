; A first-class struct of 64-bit fields is passed with an alignment of 4. Right: it is read by halves.
; LACKS: ld\.param\.b64[^;]*_param_1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i32 %z, {i64, i64} alignstack(4) %a, ptr %o) {
  %v = extractvalue {i64,i64} %a, 1
  store i64 %v, ptr %o
  ret void
}
