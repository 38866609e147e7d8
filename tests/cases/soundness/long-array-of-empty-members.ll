; A helper loads a million empty structs, and a word, from a kernel's argument.
; Right: it compiles at once, and reads the word alone.
; HAS: ld\.param::entry
target triple = "nvptx64-nvidia-cuda"

define internal i32 @last(ptr %from) noinline {
  %all = load { [1000000 x {}], i32 }, ptr %from
  %word = extractvalue { [1000000 x {}], i32 } %all, 1
  ret i32 %word
}

define ptx_kernel void @k(ptr %out, ptr byval([16 x i32]) align 4 %a) {
  %word = call i32 @last(ptr %a)
  store i32 %word, ptr %out
  ret void
}
