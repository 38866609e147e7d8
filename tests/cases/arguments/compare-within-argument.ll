; Checks an element's address against the end of a by-value table, then reads it. Right: compared and read in parameter space.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([4 x i32]) align 4 %a, i32 %i) {
  %element = getelementptr i32, ptr %a, i32 %i
  %end = getelementptr inbounds i32, ptr %a, i64 4
  %inside = icmp ult ptr %element, %end
  br i1 %inside, label %read, label %done
read:
  %v = load i32, ptr %element, align 4
  store i32 %v, ptr %out, align 4
  br label %done
done:
  ret void
}

