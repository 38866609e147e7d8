; Writes an argument at a run-time index in a loop, so that it is copied, and fills a slot from a restrict input.
; Right: each copy is a loop of wide words that ptxas may not unroll. Spelled out, all would be in registers at once.
; EXPECT: generic=0 local<=20
; HAS: (?s)nounroll.*ld\.param\.\S+\s+\S+ \[%rd.*st\.local\.v2\.b64.*nounroll.*ld\.global\.nc\.v2\.b64
; LACKS: \.b8\s+(%|\[)
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([32 x double]) align 8 %a, ptr noalias %in, ptr noalias %out, i32 %i, i32 %n) {
entry:
  %row = alloca [32 x double], align 16
  %first = and i32 %i, 31
  %trips = and i32 %n, 15
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %mixed = xor i32 %trip, %first
  %written = getelementptr inbounds double, ptr %a, i32 %mixed
  store double 1.0, ptr %written, align 8
  %next = add i32 %trip, 1
  %more = icmp ult i32 %next, %trips
  br i1 %more, label %loop, label %done
done:
  %second = and i32 %n, 31
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %row, ptr align 16 %in, i64 256, i1 false)
  %x.at = getelementptr inbounds double, ptr %a, i32 %second
  %y.at = getelementptr inbounds double, ptr %row, i32 %second
  %x = load double, ptr %x.at, align 8
  %y = load double, ptr %y.at, align 8
  %sum = fadd double %x, %y
  store double %sum, ptr %out, align 8
  ret void
}
