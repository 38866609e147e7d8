; A float of 128 bits is read from memory that nothing writes. Right: it keeps `.nc`, and its width.
; HAS: ld\.global\.nc\.v2\.b64
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %out, ptr noalias %in) {
  %value = load fp128, ptr %in
  store fp128 %value, ptr %out
  ret void
}
