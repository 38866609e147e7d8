; A read-only by-value argument goes by address to an external function and an indirect call that neither write nor keep it. Right: no copy, as with llc.
; RUN: no
; LACKS: st\.local
target triple = "nvptx64-nvidia-cuda"
declare i32 @sum(ptr readonly captures(none))
define ptx_kernel void @k(ptr readonly byval([32 x i32]) align 4 captures(none) %a, ptr %out, ptr %f) {
 %x = call i32 @sum(ptr %a)
 %y = call i32 %f(ptr readonly captures(none) %a)
 %z = add i32 %x, %y
 store i32 %z, ptr %out
 ret void }
