; An atomic store and load of 128 bits go to a stack slot or to global memory. Right: each atom is behind a test.
; HAS: isspacep\.local[\s\S]*atom\.\S*exch\.b128
; HAS: \sst\.v2\.b64
; RUN: no
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @echo(ptr %out, ptr %shared, i1 %private, i128 %value) {
  %slot = alloca i128, align 16
  %either = select i1 %private, ptr %slot, ptr %shared
  store atomic i128 %value, ptr %either monotonic, align 16
  %back = load atomic i128, ptr %either monotonic, align 16
  store i128 %back, ptr %out
  ret void
}
