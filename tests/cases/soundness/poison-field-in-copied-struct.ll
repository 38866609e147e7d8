; Two structs, each with a poisoned second field, are copied into one array. Right: their first fields survive.
; HAS: (ld\.param|mov)\.\S+\s[^;]*gather_param_1
; HAS: (ld\.param|mov)\.\S+\s[^;]*gather_param_2
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @gather(ptr %out, ptr byval({ i32, i32 }) align 8 %a, ptr byval({ i32, i32 }) align 8 %b, i32 %i) {
  %both = alloca [2 x { i32, i32 }], align 8
  %a.unused = getelementptr i8, ptr %a, i64 4
  store i32 poison, ptr %a.unused, align 4
  %b.unused = getelementptr i8, ptr %b, i64 4
  store i32 poison, ptr %b.unused, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %both, ptr align 8 %a, i64 8, i1 false)
  %second = getelementptr i8, ptr %both, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %second, ptr align 8 %b, i64 8, i1 false)
  %m = and i32 %i, 1
  %at = getelementptr { i32, i32 }, ptr %both, i32 %m
  %v = load i32, ptr %at, align 8
  store i32 %v, ptr %out, align 4
  ret void
}
