; A helper walks down a shared array until it is below the start (no inbounds). The executor puts @buf340 at offset 0, as sm_75 does. Right: the loop ends.
; EXPECT: generic=0
; LACKS: setp\.[lg][te]\.u64
target triple = "nvptx64-nvidia-cuda"

@buf340 = addrspace(3) global [4 x i32] undef, align 4

define internal i32 @sum(ptr %first, ptr %last) noinline {
entry:
  br label %loop
loop:
  %p = phi ptr [ %last, %entry ], [ %previous, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %v = load i32, ptr %p, align 4
  %t = add i32 %s, %v
  %previous = getelementptr i8, ptr %p, i64 -4
  %more = icmp uge ptr %previous, %first
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}

define ptx_kernel void @backwards(ptr %out, i32 %x) {
  %first = addrspacecast ptr addrspace(3) @buf340 to ptr
  %last = getelementptr i32, ptr %first, i64 1
  store atomic i32 %x, ptr %first monotonic, align 4
  store atomic i32 7, ptr %last monotonic, align 4
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %r = call i32 @sum(ptr %first, ptr %last)
  store i32 %r, ptr %out, align 4
  ret void
}
