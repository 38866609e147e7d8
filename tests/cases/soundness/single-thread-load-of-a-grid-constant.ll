; Atomic accesses of scope singlethread, one of them to a grid constant. Right: they compile, with no copy.
; EXPECT: stack=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @first(ptr %out, ptr byval([4 x i32]) align 4 "nvvm.grid_constant" %table) {
  %value = load atomic i32, ptr %table syncscope("singlethread") acquire, align 4
  store atomic i32 %value, ptr %out syncscope("singlethread") release, align 4
  ret void
}
