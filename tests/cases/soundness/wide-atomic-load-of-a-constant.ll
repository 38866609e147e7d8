; A helper loads 128 bits atomically from a constant table. Right: a plain load, as PTX has no atom there.
; HAS: ld\.const\.v2\.b64
; LACKS: atom\.
; RUN: no
target triple = "nvptx64-nvidia-cuda"

@table = internal addrspace(4) externally_initialized global i128 7, align 16

define internal i128 @get(ptr %from) noinline {
  %value = load atomic i128, ptr %from monotonic, align 16
  ret i128 %value
}

define ptx_kernel void @read(ptr %out) {
  %value = call i128 @get(ptr addrspacecast (ptr addrspace(4) @table to ptr))
  store i128 %value, ptr %out
  ret void
}
