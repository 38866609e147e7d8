; Inline asm calls a link-once function by name. Right: the function of that name still takes a generic pointer.
; HAS: \bld\.b32
target triple = "nvptx64-nvidia-cuda"
define linkonce_odr i32 @f(ptr %s) noinline { %x = load i32, ptr %s
 ret i32 %x }
define ptx_kernel void @k(ptr byval([4 x i32]) align 4 %a, ptr %out) { %x = call i32 @f(ptr %a)
 %y = call i32 asm sideeffect "{ .param .b64 a; .param .b32 r; st.param.b64 [a], $1; call.uni (r), f, (a); ld.param.b32 $0, [r]; }", "=r,l"(ptr %out)
 %z = add i32 %x, %y
 store i32 %z, ptr %out
 ret void }
