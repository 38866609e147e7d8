; An atomic that may be local stands before a loop's convergence token. Right: the token stays in the header.
; HAS: isspacep\.local
; RUN: no
target triple = "nvptx64-nvidia-cuda"
%S = type { [16 x i32] }

define ptx_kernel void @k(ptr byval(%S) align 4 %a, ptr noalias %o, i32 %n, ptr %q) convergent {
e:
  %t = call token @llvm.experimental.convergence.entry()
  br label %l
l:
  %j = phi i32 [0, %e], [%j1, %l]
  %c = icmp eq i32 %j, %n
  %p = select i1 %c, ptr %a, ptr %q
  %v = atomicrmw add ptr %p, i32 1 monotonic
  %h = call token @llvm.experimental.convergence.loop() ["convergencectrl"(token %t)]
  store i32 %v, ptr %o
  %j1 = add i32 %j, 1
  %d = icmp ult i32 %j1, 4
  br i1 %d, label %l, label %x
x:
  ret void
}
