; A kernel takes integers of odd widths, bare and in a struct, and the module has variables of them.
; Right: each is declared as the next wider type, whose room it takes.
; HAS: \.param \.u32 odd_param_2,\s+\.param \.u64 odd_param_3,\s+\.param \.align 16 \.b8 odd_param_4\[16\],
; LACKS: \.u(2|12|24|48|65|127)\b
target triple = "nvptx64-nvidia-cuda"

@two = addrspace(1) global i2 -1
@three_bytes = addrspace(4) global i24 -70000
@six_bytes = internal addrspace(3) global i48 undef

define ptx_kernel void @odd(ptr %out, i12 %a, i24 %b, i48 %c, i65 %d, { i4, i24, i48 } %e, i127 %f) {
  %a.wide = sext i12 %a to i64
  %b.wide = zext i24 %b to i64
  store atomic i32 0, ptr addrspace(3) @six_bytes monotonic, align 8
  %c.wide = sext i48 %c to i64
  %d.high = lshr i65 %d, 3
  %d.wide = trunc i65 %d.high to i64
  %e.0 = extractvalue { i4, i24, i48 } %e, 0
  %e.0.wide = sext i4 %e.0 to i64
  %e.1 = extractvalue { i4, i24, i48 } %e, 1
  %e.1.wide = zext i24 %e.1 to i64
  %f.high = lshr i127 %f, 70
  %f.wide = trunc i127 %f.high to i64
  %g = load i2, ptr addrspace(1) @two
  %g.wide = sext i2 %g to i64
  %h = load i24, ptr addrspace(4) @three_bytes
  %h.wide = zext i24 %h to i64
  %1 = xor i64 %a.wide, %b.wide
  %2 = xor i64 %1, %c.wide
  %3 = xor i64 %2, %d.wide
  %4 = xor i64 %3, %e.0.wide
  %5 = xor i64 %4, %e.1.wide
  %6 = xor i64 %5, %f.wide
  %7 = xor i64 %6, %g.wide
  %8 = xor i64 %7, %h.wide
  store i64 %8, ptr %out, align 8
  ret void
}
