; Forwarding shows that a store which never runs would write constant memory. Right: it stays
; generic, as no st.const exists.
; LACKS: st\.const
target triple = "nvptx64-nvidia-cuda"
@c = addrspace(4) externally_initialized global [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
define ptx_kernel void @k(ptr %out, i32 %i, i32 %w) {
  %t = alloca [2 x ptr], align 8
  store ptr addrspacecast (ptr addrspace(4) @c to ptr), ptr %t
  %t1 = getelementptr inbounds i8, ptr %t, i64 8
  store ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(4) @c to ptr), i64 8), ptr %t1
  %j = and i32 %i, 1
  %e = getelementptr inbounds ptr, ptr %t, i32 %j
  %p = load ptr, ptr %e
  %b = icmp eq i32 %w, 12345
  br i1 %b, label %wr, label %rd
wr:
  store i32 7, ptr %p
  br label %rd
rd:
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
