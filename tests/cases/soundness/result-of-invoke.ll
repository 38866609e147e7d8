; A pointer that an invoke returns is known to be global. Right: it compiles, with the cast after the invoke.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"

declare i32 @personality(...)
declare ptr @malloc(i64)

define ptx_kernel void @boxed(ptr %out, i32 %x) personality ptr @personality {
  %box = invoke ptr @malloc(i64 4) to label %fill unwind label %failed
fill:
  store i32 %x, ptr %box, align 4
  store ptr %box, ptr %out, align 8
  ret void
failed:
  %pad = landingpad { ptr, i32 } cleanup
  unreachable
}
