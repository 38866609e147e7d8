; A pointer is null or the first shared or constant variable, which may lie at 0, and is tested for null.
; Right: null is never converted to those spaces.
; LACKS: cvta\.to\.(shared|const)
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [4 x i32] undef, align 4
@table = addrspace(4) global [4 x i32] [i32 1, i32 2, i32 4, i32 8], align 4

define ptx_kernel void @k(ptr %out, i1 %c, i32 %n) {
entry:
  %p = select i1 %c, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr null
  %m = and i32 %n, 1
  %at = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @table to ptr), i32 %m
  %q = select i1 %c, ptr null, ptr %at
  %has.p = icmp ne ptr %p, null
  %has.q = icmp ne ptr %q, null
  %has.at = icmp ne ptr %at, null
  br i1 %has.q, label %read, label %done
read:
  %v = load i32, ptr %q, align 4
  br label %done
done:
  %w = phi i32 [ %v, %read ], [ 16, %entry ]
  %x = select i1 %has.p, i32 32, i32 0
  %y = select i1 %has.at, i32 64, i32 0
  %wx = or i32 %w, %x
  %all = or i32 %wx, %y
  store i32 %all, ptr %out, align 4
  ret void
}
