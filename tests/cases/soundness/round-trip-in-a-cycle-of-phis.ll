; A pointer that may be a grid constant's goes through an integer on its way round a loop.
; Right: it compiles, though the plan splits the load and gives LLVM a phi that looks global.
; ARGS: --set branch=0 --set select=0 --set live_value=0 --set code_size=0
; HAS: ld\.param\.b64\s+%rd\d+, \[%rd
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([4 x i64]) align 8 "nvvm.grid_constant" %table, ptr %out, i32 %n) {
entry:
  %trips = and i32 %n, 1
  br label %choose
choose:
  %i = phi i32 [ 0, %entry ], [ %next, %choose ]
  %chosen = phi ptr [ %table, %entry ], [ %out, %choose ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %trips
  br i1 %more, label %choose, label %between
between:
  br label %read
read:
  %j = phi i32 [ 0, %between ], [ %after, %read ]
  %p = phi ptr [ %chosen, %between ], [ %again, %read ]
  %v = load i64, ptr %p, align 8
  %number = ptrtoint ptr %chosen to i64
  %again = inttoptr i64 %number to ptr
  %after = add i32 %j, 1
  %twice = icmp ult i32 %j, %trips
  br i1 %twice, label %read, label %done
done:
  store i64 %v, ptr %out, align 8
  ret void
}
