; The front end declares its stack slot in local space, fills it from a by-value struct, and indexes it.
; Right: read in place from the parameter.
; llc -O0 converts such a slot's address twice, so the usual reference cannot judge this.
; EXPECT: stack=0 local=0
; LACKS: \.local\S*\s[^;]*\[%SP[+\]]|add\.u64\s+(%rd\d+), %SP, \d+;[\s\S]*cvta\.local\.u64\s+%rd\d+, \1;
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @pick(ptr %out, ptr byval([32 x i32]) align 4 %s, i32 %k) {
  %slot = alloca [32 x i32], align 4, addrspace(5)
  %mine = addrspacecast ptr addrspace(5) %slot to ptr
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %mine, ptr align 4 %s, i64 128, i1 false)
  %i = and i32 %k, 31
  %at = getelementptr inbounds i32, ptr %mine, i32 %i
  %v = load i32, ptr %at, align 4
  store i32 %v, ptr %out, align 4
  ret void
}
