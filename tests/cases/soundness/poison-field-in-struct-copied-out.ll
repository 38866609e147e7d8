; A struct with a poison field is stored into an argument, which is then copied to a buffer.
; Right: the other field survives, though the copy moves both as one word.
; HAS: ld\.param\.\S+\s[^;]*k_param_2
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval({ i32, i32 }) align 8 %a, i32 %x) {
  %half = insertvalue { i32, i32 } poison, i32 %x, 0
  store { i32, i32 } %half, ptr %a, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %a, i64 8, i1 false)
  %second = getelementptr i8, ptr %out, i64 4
  store i32 0, ptr %second, align 4
  ret void
}
