; A stack table holds floats of 128 bits, which no PTX initialiser can spell. Right: it compiles.
; LACKS: __ptxsat_table
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %n) {
  %table = alloca [4 x fp128], align 16
  store fp128 0xL00000000000000013FFF000000000000, ptr %table
  %second = getelementptr inbounds fp128, ptr %table, i32 1
  store fp128 0xL00000000000000024000000000000000, ptr %second
  %third = getelementptr inbounds fp128, ptr %table, i32 2
  store fp128 0xL00000000000000034001000000000000, ptr %third
  %fourth = getelementptr inbounds fp128, ptr %table, i32 3
  store fp128 0xL00000000000000044002000000000000, ptr %fourth
  %index = and i32 %n, 3
  %chosen = getelementptr inbounds fp128, ptr %table, i32 %index
  %value = load fp128, ptr %chosen
  store fp128 %value, ptr %out
  ret void
}
