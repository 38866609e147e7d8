; One select picks the argument %a or a pointer, and another picks %a or %b. The best way to read
; %a for one load depends on what the other needs, so the arguments are decided together.
;
;   ptxsat examples/two-selects.ll                         no copy, no generic load
;   ptxsat examples/two-selects.ll --set branch=100        cvta.param for the first load only
;   ptxsat examples/two-selects.ll --set ld_param=1000     cvta.param for both
;   ptxsat examples/two-selects.ll --stock                 what llc prints
;
; EXPECT: stack=0 local=0 generic=0 cvta_param=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @mix(ptr byval([64 x float]) align 4 %a, ptr byval([64 x float]) align 4 %b, ptr %g, ptr %out, i1 %c, i1 %d, i64 %i) {
  %p = select i1 %c, ptr %a, ptr %g
  %q = select i1 %d, ptr %a, ptr %b
  %p.at = getelementptr inbounds float, ptr %p, i64 %i
  %q.at = getelementptr inbounds float, ptr %q, i64 %i
  %x = load float, ptr %p.at
  %y = load float, ptr %q.at
  %s = fsub float %x, %y
  store float %s, ptr %out
  ret void
}
