; Variables hold three-lane vectors, 24-bit integers and packed lanes. Right: each element starts where
; it is read, after the padding of the one before.
; HAS: triples\[32\] = \{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 4,
; HAS: narrow\[8\] = \{254, 255, 255, 0, 3\b
; HAS: mixed\[4\] = \{141, 0, 9\b
; HAS: wide\[16\] = \{251,( 255,){11} 15\b
target triple = "nvptx64-nvidia-cuda"

@triples = addrspace(4) constant [2 x <3 x i32>] [<3 x i32> <i32 1, i32 2, i32 3>, <3 x i32> <i32 4, i32 5, i32 6>]
@narrow = addrspace(1) global [2 x i24] [i24 -2, i24 3]
@mixed = addrspace(1) global { <8 x i1>, i16 } { <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 1>, i16 9 }
@wide = addrspace(1) global i100 -5
@linked = addrspace(1) global { <3 x i32>, ptr addrspace(1) } { <3 x i32> splat (i32 7), ptr addrspace(1) @narrow }

define ptx_kernel void @look_up(ptr %out, i64 %i) {
  %row = and i64 %i, 1
  %triple = getelementptr <3 x i32>, ptr addrspace(4) @triples, i64 %row
  %first = load i32, ptr addrspace(4) %triple
  %table = load ptr addrspace(1), ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @linked, i64 16)
  %entry = getelementptr i24, ptr addrspace(1) %table, i64 %row
  %byte = load i8, ptr addrspace(1) %entry
  %second = zext i8 %byte to i32
  %sum = add i32 %first, %second
  store i32 %sum, ptr %out
  ret void
}
