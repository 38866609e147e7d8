; Steps from a global pointer by the distance to a shared tile, makes the result an integer, adds 4
; and makes it a pointer again. Right: that reads shared memory, so no load is global.
; LACKS: ld\.global
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [4 x i32] undef

define ptx_kernel void @relative(ptr %out) {
  store i32 7, ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @tile, i64 4)
  %to = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
  %from = ptrtoint ptr %out to i64
  %distance = sub i64 %to, %from
  %stepped = getelementptr i8, ptr %out, i64 %distance
  %number = ptrtoint ptr %stepped to i64
  %next = add i64 %number, 4
  %again = inttoptr i64 %next to ptr
  %word = load i32, ptr %again
  store i32 %word, ptr %out
  ret void
}
