; Five loads read an argument or a buffer. The third gets its index from the second, and a store comes before the fifth.
; Right: the first two share a branch, and so do the next two. No load passes the store.
; ARGS: --set ld_generic=300
; EXPECT: generic=0 stack=0
; HAS: (?s)\A([^@]*@!?%p\d+ bra){3}[^@]*\z
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([16 x i32]) align 4 %a, ptr %g, i1 %c) {
  %p = select i1 %c, ptr %a, ptr %g
  %v = load i32, ptr %p, align 4
  %w.at = getelementptr inbounds i32, ptr %p, i32 3
  %w = load i32, ptr %w.at, align 4
  %index = and i32 %w, 15
  %x.at = getelementptr inbounds i32, ptr %p, i32 %index
  %x = load i32, ptr %x.at, align 4
  %vx = add i32 %v, %x
  %y.at = getelementptr inbounds i32, ptr %p, i32 7
  %y = load i32, ptr %y.at, align 4
  %vxy = mul i32 %vx, %y
  %g.at = getelementptr inbounds i32, ptr %g, i32 9
  store i32 %vxy, ptr %g.at, align 4
  %z.at = getelementptr inbounds i32, ptr %p, i32 9
  %z = load i32, ptr %z.at, align 4
  store i32 %z, ptr %g, align 4
  ret void
}
