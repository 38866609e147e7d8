; A weak helper does an atomic through the address of a by-value argument's copy.
; Right: it tests for local memory first, where PTX has no atomics.
; HAS: isspacep\.local
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

define weak void @bump(ptr %p) {
  %old = atomicrmw add ptr %p, i32 5 monotonic
  ret void
}

define ptx_kernel void @k(ptr byval({ i32 }) align 4 %tally, ptr %out) {
  call void @bump(ptr %tally)
  %new = load i32, ptr %tally
  store i32 %new, ptr %out
  ret void
}
