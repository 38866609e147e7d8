; Each kernel loads a wide value, changes its source, and then stores it. Right: the old bytes are stored.
; EXPECT: generic=0
; LACKS: (ld|st)\.global\S*\.b8
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @array(ptr %row, ptr %out) {
  %old = load [32 x i32], ptr %row, align 16, !noundef !{}
  store i32 7, ptr %row, align 16
  store [32 x i32] %old, ptr %out, align 16
  ret void
}

define ptx_kernel void @struct(ptr %row, ptr %out) {
  %old = load { i64, [15 x i64] }, ptr %row, align 16, !noundef !{}
  store i32 7, ptr %row, align 16
  store { i64, [15 x i64] } %old, ptr %out, align 16
  ret void
}

define ptx_kernel void @integer(ptr %row, ptr %out) {
  %old = load i1024, ptr %row, align 16, !noundef !{}
  store i32 7, ptr %row, align 16
  store i1024 %old, ptr %out, align 16
  ret void
}
