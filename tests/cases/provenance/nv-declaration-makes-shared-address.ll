; A __nv_ function that is no maths makes a shared address, which is stored in global memory. Right: pointers loaded from there stay generic.
; RUN: no
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"
declare ptr @__nv_cvta_shared_to_generic_impl(i64)
define ptx_kernel void @k(ptr %out, ptr %tab, i64 %o, i64 %i) {
 %r = call ptr @__nv_cvta_shared_to_generic_impl(i64 %o)
 store ptr %r, ptr %tab
 %a = getelementptr ptr, ptr %tab, i64 %i
 %p = load ptr, ptr %a
 %x = load i32, ptr %p
 store i32 %x, ptr %out
 ret void }
