; Reads a by-value table through loads whose alias tag says constant, on a target where a copy is cheapest.
; Right: the loads see what filled the copy.
; ARGS: --arch sm_75 --ptx 7.0
; HAS: st\.global
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([16 x i32]) align 16 %a, ptr %o) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %m = and i32 %t, 15
  %s0 = add i32 0, 0
  %n0 = xor i32 %m, 0
  %p0 = getelementptr i32, ptr %a, i32 %n0
  %x0 = load i32, ptr %p0, !tbaa !0
  %s1 = add i32 %s0, %x0
  %n1 = xor i32 %m, 1
  %p1 = getelementptr i32, ptr %a, i32 %n1
  %x1 = load i32, ptr %p1, !tbaa !0
  %s2 = add i32 %s1, %x1
  %n2 = xor i32 %m, 2
  %p2 = getelementptr i32, ptr %a, i32 %n2
  %x2 = load i32, ptr %p2, !tbaa !0
  %s3 = add i32 %s2, %x2
  %n3 = xor i32 %m, 3
  %p3 = getelementptr i32, ptr %a, i32 %n3
  %x3 = load i32, ptr %p3, !tbaa !0
  %s4 = add i32 %s3, %x3
  %n4 = xor i32 %m, 4
  %p4 = getelementptr i32, ptr %a, i32 %n4
  %x4 = load i32, ptr %p4, !tbaa !0
  %s5 = add i32 %s4, %x4
  %n5 = xor i32 %m, 5
  %p5 = getelementptr i32, ptr %a, i32 %n5
  %x5 = load i32, ptr %p5, !tbaa !0
  %s6 = add i32 %s5, %x5
  %n6 = xor i32 %m, 6
  %p6 = getelementptr i32, ptr %a, i32 %n6
  %x6 = load i32, ptr %p6, !tbaa !0
  %s7 = add i32 %s6, %x6
  %n7 = xor i32 %m, 7
  %p7 = getelementptr i32, ptr %a, i32 %n7
  %x7 = load i32, ptr %p7, !tbaa !0
  %s8 = add i32 %s7, %x7
  %r = getelementptr i32, ptr %o, i32 %t
  store i32 %s8, ptr %r
  ret void
}
!0 = !{!1, !1, i64 0, i64 1}
!1 = !{!"jtbaa_const", !2, i64 0}
!2 = !{!"root"}
