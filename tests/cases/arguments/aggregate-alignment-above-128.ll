; Takes a first-class aggregate whose type is aligned to 256. Right: the parameter keeps the alignment that LLVM gives it, 128.
; HAS: \.param \.align 128 \.b8 k_param_2\[256\]
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i8 %x, {<64 x i32>} %a) {
  %e = extractvalue {<64 x i32>} %a, 0
  %v = extractelement <64 x i32> %e, i32 3
  store i32 %v, ptr %out
  ret void
}

