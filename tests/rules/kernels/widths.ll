; Moves values of many sizes and alignments, each lane its own.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @scalars(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr [512 x i8], ptr %in, i32 %i
  %to = getelementptr [512 x i8], ptr %out, i32 %i
  %f0 = getelementptr i8, ptr %from, i32 0
  %t0 = getelementptr i8, ptr %to, i32 0
  %v0 = load i1, ptr %f0
  store i1 %v0, ptr %t0
  %f1 = getelementptr i8, ptr %from, i32 64
  %t1 = getelementptr i8, ptr %to, i32 64
  %v1 = load i8, ptr %f1
  store i8 %v1, ptr %t1
  %f2 = getelementptr i8, ptr %from, i32 128
  %t2 = getelementptr i8, ptr %to, i32 128
  %v2 = load half, ptr %f2
  store half %v2, ptr %t2
  %f3 = getelementptr i8, ptr %from, i32 192
  %t3 = getelementptr i8, ptr %to, i32 192
  %v3 = load float, ptr %f3
  store float %v3, ptr %t3
  %f4 = getelementptr i8, ptr %from, i32 256
  %t4 = getelementptr i8, ptr %to, i32 256
  %v4 = load double, ptr %f4
  store double %v4, ptr %t4
  %f5 = getelementptr i8, ptr %from, i32 320
  %t5 = getelementptr i8, ptr %to, i32 320
  %v5 = load ptr, ptr %f5
  store ptr %v5, ptr %t5
  %f6 = getelementptr i8, ptr %from, i32 384
  %t6 = getelementptr i8, ptr %to, i32 384
  %v6 = load i128, ptr %f6
  store i128 %v6, ptr %t6
  ret void
}

define ptx_kernel void @vectors(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr [512 x i8], ptr %in, i32 %i
  %to = getelementptr [512 x i8], ptr %out, i32 %i
  %f0 = getelementptr i8, ptr %from, i32 0
  %t0 = getelementptr i8, ptr %to, i32 0
  %v0 = load <2 x i8>, ptr %f0
  store <2 x i8> %v0, ptr %t0
  %f1 = getelementptr i8, ptr %from, i32 64
  %t1 = getelementptr i8, ptr %to, i32 64
  %v1 = load <16 x i8>, ptr %f1
  store <16 x i8> %v1, ptr %t1
  %f2 = getelementptr i8, ptr %from, i32 128
  %t2 = getelementptr i8, ptr %to, i32 128
  %v2 = load <8 x half>, ptr %f2
  store <8 x half> %v2, ptr %t2
  %f3 = getelementptr i8, ptr %from, i32 192
  %t3 = getelementptr i8, ptr %to, i32 192
  %v3 = load <2 x float>, ptr %f3
  store <2 x float> %v3, ptr %t3
  %f4 = getelementptr i8, ptr %from, i32 256
  %t4 = getelementptr i8, ptr %to, i32 256
  %v4 = load <2 x double>, ptr %f4
  store <2 x double> %v4, ptr %t4
  %f5 = getelementptr i8, ptr %from, i32 320
  %t5 = getelementptr i8, ptr %to, i32 320
  %v5 = load <8 x i32>, ptr %f5
  store <8 x i32> %v5, ptr %t5
  %f6 = getelementptr i8, ptr %from, i32 384
  %t6 = getelementptr i8, ptr %to, i32 384
  %v6 = load <2 x ptr>, ptr %f6
  store <2 x ptr> %v6, ptr %t6
  ret void
}

define ptx_kernel void @odd(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr [512 x i8], ptr %in, i32 %i
  %to = getelementptr [512 x i8], ptr %out, i32 %i
  %f0 = getelementptr i8, ptr %from, i32 0
  %t0 = getelementptr i8, ptr %to, i32 0
  %v0 = load i24, ptr %f0, align 4
  store i24 %v0, ptr %t0, align 4
  %f1 = getelementptr i8, ptr %from, i32 64
  %t1 = getelementptr i8, ptr %to, i32 64
  %v1 = load i64, ptr %f1, align 2
  store i64 %v1, ptr %t1, align 2
  %f2 = getelementptr i8, ptr %from, i32 128
  %t2 = getelementptr i8, ptr %to, i32 128
  %v2 = load <4 x float>, ptr %f2, align 4
  store <4 x float> %v2, ptr %t2, align 4
  %f3 = getelementptr i8, ptr %from, i32 192
  %t3 = getelementptr i8, ptr %to, i32 192
  %v3 = load { i8, double }, ptr %f3
  store { i8, double } %v3, ptr %t3
  %f4 = getelementptr i8, ptr %from, i32 256
  %t4 = getelementptr i8, ptr %to, i32 256
  %v4 = load [3 x i16], ptr %f4, align 2
  store [3 x i16] %v4, ptr %t4, align 2
  ret void
}

define ptx_kernel void @neighbours(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr [16 x i8], ptr %in, i32 %i
  %to = getelementptr [16 x i8], ptr %out, i32 %i
  %f0 = getelementptr float, ptr %from, i32 0
  %v0 = load float, ptr %f0, align 16
  %f1 = getelementptr float, ptr %from, i32 1
  %v1 = load float, ptr %f1, align 4
  %f2 = getelementptr float, ptr %from, i32 2
  %v2 = load float, ptr %f2, align 8
  %f3 = getelementptr float, ptr %from, i32 3
  %v3 = load float, ptr %f3, align 4
  %t0 = getelementptr float, ptr %to, i32 0
  store float %v3, ptr %t0, align 16
  %t1 = getelementptr float, ptr %to, i32 1
  store float %v2, ptr %t1, align 4
  %t2 = getelementptr float, ptr %to, i32 2
  store float %v1, ptr %t2, align 8
  %t3 = getelementptr float, ptr %to, i32 3
  store float %v0, ptr %t3, align 4
  ret void
}

define ptx_kernel void @copy(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr [48 x i8], ptr %in, i32 %i
  %to = getelementptr [48 x i8], ptr %out, i32 %i
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 44, i1 false)
  ret void
}

define ptx_kernel void @fill(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr [32 x i8], ptr %in, i32 %i
  %to = getelementptr [32 x i8], ptr %out, i32 %i
  call void @llvm.memset.p0.i64(ptr align 16 %to, i8 7, i64 32, i1 false)
  ret void
}

define ptx_kernel void @broadcast(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %to = getelementptr [64 x i8], ptr %out, i32 %i
  %from = getelementptr i8, ptr %in, i32 0
  %f0 = getelementptr i8, ptr %from, i32 0
  %t0 = getelementptr i8, ptr %to, i32 0
  %v0 = load <8 x i32>, ptr %f0
  store <8 x i32> %v0, ptr %t0
  %byte.at = getelementptr i8, ptr %in, i32 99
  %byte = load i8, ptr %byte.at
  %byte.to = getelementptr i8, ptr %to, i32 63
  store i8 %byte, ptr %byte.to
  ret void
}

define ptx_kernel void @gaps(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr [64 x i8], ptr %in, i32 %i
  %to = getelementptr [64 x i8], ptr %out, i32 %i
  %x = load i32, ptr %from, align 16
  %y.at = getelementptr i8, ptr %from, i32 4
  %y = load i32, ptr %y.at, align 4
  %z.at = getelementptr i8, ptr %from, i32 8
  %z = load i32, ptr %z.at, align 8
  %bytes.at = getelementptr i8, ptr %from, i32 32
  %bytes = load <3 x i8>, ptr %bytes.at, align 4
  %shorts.at = getelementptr i8, ptr %from, i32 48
  %shorts = load <3 x i16>, ptr %shorts.at, align 8
  %short.bytes = zext <3 x i8> %bytes to <3 x i16>
  %both = xor <3 x i16> %short.bytes, %shorts
  %short = call i16 @llvm.vector.reduce.add.v3i16(<3 x i16> %both)
  %w = zext i16 %short to i32
  %xy = sub i32 %x, %y
  %zw = sub i32 %z, %w
  %all = xor i32 %xy, %zw
  store i32 %all, ptr %to
  ret void
}

define ptx_kernel void @signed(ptr noalias %out, ptr noalias %in) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr [16 x i8], ptr %in, i32 %i
  %to = getelementptr i64, ptr %out, i32 %i
  %byte = load i8, ptr %from
  %short.at = getelementptr i8, ptr %from, i32 8
  %short = load i16, ptr %short.at
  %long.byte = sext i8 %byte to i64
  %long.short = sext i16 %short to i64
  %product = mul i64 %long.byte, %long.short
  store i64 %product, ptr %to
  ret void
}

@factor = dso_local addrspace(1) externally_initialized global i32 3
@latest = dso_local addrspace(1) externally_initialized global i32 0

define ptx_kernel void @variables() {
  %value = load i32, ptr addrspace(1) @factor
  store i32 %value, ptr addrspace(1) @latest
  ret void
}
