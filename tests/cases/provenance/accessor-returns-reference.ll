; A helper that is not inlined returns a reference into a by-value argument, which is only read. Right: no copy, as with llc.
; EXPECT: stack=0
target triple = "nvptx64-nvidia-cuda"
define internal ptr @at(ptr readnone captures(ret: address, provenance) %s, i32 %i) noinline memory(none) {
 %p = getelementptr inbounds i32, ptr %s, i32 %i
 ret ptr %p }
define ptx_kernel void @k(ptr readonly byval([32 x i32]) align 4 captures(none) %a, ptr %out, i32 %i) { %j = and i32 %i, 31
 %p = call ptr @at(ptr %a, i32 %j)
 %x = load i32, ptr %p
 store i32 %x, ptr %out
 ret void }
