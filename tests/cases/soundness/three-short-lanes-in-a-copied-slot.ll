; An unaligned vector of three halves goes into a slot that is copied in whole words.
; Right: it compiles for sm_100, and the lanes arrive.
; ARGS: --arch sm_100
; HAS: st\.local
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %out, ptr noalias %in, i32 %n) {
  %slots = alloca [8 x <3 x i16>]
  call void @llvm.memset.p0.i64(ptr align 8 %slots, i8 0, i64 64, i1 false)
  %lanes = load <3 x i16>, ptr %in, align 1
  %next = add <3 x i16> %lanes, splat (i16 1)
  %i = and i32 %n, 7
  %slot = getelementptr <3 x i16>, ptr %slots, i32 %i
  store <3 x i16> %next, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %slots, i64 64, i1 false)
  ret void
}
