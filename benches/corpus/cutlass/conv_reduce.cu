// CUTLASS's convolution, matrix-vector product and tensor reductions.
#include <cutlass/conv/conv2d_problem_size.h>
#include <cutlass/conv/device/implicit_gemm_convolution.h>
#include <cutlass/conv/kernel/default_conv2d_fprop.h>
#include <cutlass/gemm/device/gemv.h>
#include <cutlass/gemm/kernel/gemv.h>
#include <cutlass/reduction/device/tensor_reduce.h>

using namespace cutlass;
using Image = layout::TensorNHWC;
using Scale = epilogue::thread::LinearCombination<float, 1>;

using Convolution = conv::kernel::DefaultConv2dFprop<
    float, Image, float, Image, float, Image, float, arch::OpClassSimt, arch::Sm70, gemm::GemmShape<32, 32, 8>,
    gemm::GemmShape<16, 32, 8>, gemm::GemmShape<1, 1, 1>, Scale, gemm::threadblock::GemmIdentityThreadblockSwizzle<>,
    2, arch::OpMultiplyAdd, conv::IteratorAlgorithm::kOptimized>::Kernel;

void drive(Tensor4DCoord extent, int axis, TensorRef<float, Image> in, TensorRef<float, Image> out) {
  conv::device::ImplicitGemmConvolution<Convolution>().run();
  gemm::device::Gemv<gemm::kernel::Gemv<float, layout::ColumnMajor, float, float, float, Scale>>().run();
  reduction::device::TensorReduction<float, float, Image, cutlass::plus<float>>(extent, axis).reduce(out, in);
}
