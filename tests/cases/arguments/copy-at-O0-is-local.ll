; Writes an argument at -O0. Right: the copy is filled with st.local, as its later accesses are local.
; ARGS: -O0
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, ptr byval([8 x i32]) align 4 %a, i32 %i, i32 %j) {
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 1, ptr %p, align 4
  %q = getelementptr inbounds i32, ptr %a, i32 %j
  %v = load i32, ptr %q, align 4
  store i32 %v, ptr addrspace(1) %out, align 4
  ret void
}

