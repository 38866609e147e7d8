; A helper of two kernels reads 16 variables, and writes one more that the kernels read. Right: they do so coherently.
; HAS: ld\.global\.b16
; LACKS: ld\.global\.nc\.b16
target triple = "nvptx64-nvidia-cuda"

@v0 = internal addrspace(1) global i32 0, align 4
@v1 = internal addrspace(1) global i32 0, align 4
@v2 = internal addrspace(1) global i32 0, align 4
@v3 = internal addrspace(1) global i32 0, align 4
@v4 = internal addrspace(1) global i32 0, align 4
@v5 = internal addrspace(1) global i32 0, align 4
@v6 = internal addrspace(1) global i32 0, align 4
@v7 = internal addrspace(1) global i32 0, align 4
@v8 = internal addrspace(1) global i32 0, align 4
@v9 = internal addrspace(1) global i32 0, align 4
@v10 = internal addrspace(1) global i32 0, align 4
@v11 = internal addrspace(1) global i32 0, align 4
@v12 = internal addrspace(1) global i32 0, align 4
@v13 = internal addrspace(1) global i32 0, align 4
@v14 = internal addrspace(1) global i32 0, align 4
@v15 = internal addrspace(1) global i32 0, align 4
@v16 = internal addrspace(1) global i32 0, align 4

define internal void @total() noinline {
  %x0 = load i32, ptr addrspace(1) @v0, align 4
  %x1 = load i32, ptr addrspace(1) @v1, align 4
  %x2 = load i32, ptr addrspace(1) @v2, align 4
  %x3 = load i32, ptr addrspace(1) @v3, align 4
  %x4 = load i32, ptr addrspace(1) @v4, align 4
  %x5 = load i32, ptr addrspace(1) @v5, align 4
  %x6 = load i32, ptr addrspace(1) @v6, align 4
  %x7 = load i32, ptr addrspace(1) @v7, align 4
  %x8 = load i32, ptr addrspace(1) @v8, align 4
  %x9 = load i32, ptr addrspace(1) @v9, align 4
  %x10 = load i32, ptr addrspace(1) @v10, align 4
  %x11 = load i32, ptr addrspace(1) @v11, align 4
  %x12 = load i32, ptr addrspace(1) @v12, align 4
  %x13 = load i32, ptr addrspace(1) @v13, align 4
  %x14 = load i32, ptr addrspace(1) @v14, align 4
  %x15 = load i32, ptr addrspace(1) @v15, align 4
  store i32 %x15, ptr addrspace(1) @v16, align 4
  ret void
}

define ptx_kernel void @first(ptr noalias %out) {
  call void @total()
  %v = load i16, ptr addrspace(1) @v16, align 4
  store i16 %v, ptr %out, align 2
  ret void
}

define ptx_kernel void @second(ptr noalias %out) {
  call void @total()
  %v = load i16, ptr addrspace(1) @v16, align 4
  store i16 %v, ptr %out, align 2
  ret void
}
