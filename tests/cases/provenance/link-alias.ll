; A library supplies a function through an alias. Right: it links.
; ARGS: --link tests/cases/provenance/link-alias.lib
; HAS: call\.uni \(retval0\), b,
; HAS: st\.param\.b32\s+\[func_retval0\], 2;
; LACKS: \.extern
target triple = "nvptx64-nvidia-cuda"
declare i32 @a(ptr)
declare i32 @c(ptr)
define weak i32 @hook() noinline { ret i32 1 }
define ptx_kernel void @k(ptr %o) { %x = call i32 @a(ptr %o)
 %y = call i32 @c(ptr %o)
 %h = call i32 @hook()
 %z = add i32 %x, %y
 %q = add i32 %z, %h
 store i32 %q, ptr %o
 ret void }
