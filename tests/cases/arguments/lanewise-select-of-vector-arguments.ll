; Chooses lane by lane between two vector arguments that are also stored. Right: it compiles, and the choice stays one of lanes.
; EXPECT: stack=0 local=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, <8 x i32> %a, <8 x i32> %b) {
  store <8 x i32> %a, ptr %out, align 4
  %o = getelementptr i8, ptr %out, i64 32
  store <8 x i32> %b, ptr %o, align 4
  %c = icmp ult <8 x i32> %a, %b
  %m = select <8 x i1> %c, <8 x i32> %a, <8 x i32> %b
  %p = getelementptr i8, ptr %out, i64 64
  store <8 x i32> %m, ptr %p, align 4
  ret void
}
