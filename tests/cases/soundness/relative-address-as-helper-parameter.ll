; A helper adds a distance to a global variable's address, and the sum is a shared address. Right: the load is not global.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"

@anchor = addrspace(1) global i32 0, align 4
@tile = internal addrspace(3) global [8 x i32] undef, align 4

define internal i32 @follow(i64 %distance) noinline {
  %base = ptrtoint ptr addrspacecast (ptr addrspace(1) @anchor to ptr) to i64
  %sum = add i64 %base, %distance
  %p = inttoptr i64 %sum to ptr
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

define ptx_kernel void @relative(ptr %out, i32 %x) {
  store i32 %x, ptr addrspace(3) @tile, align 4
  %base = ptrtoint ptr addrspacecast (ptr addrspace(1) @anchor to ptr) to i64
  %target = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %distance = sub i64 %target, %base
  %v = call i32 @follow(i64 %distance)
  store i32 %v, ptr %out, align 4
  ret void
}
