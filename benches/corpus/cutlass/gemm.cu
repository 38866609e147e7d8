// CUTLASS's matrix products on small tiles. Every kernel takes one large struct of iterators.
#include <cutlass/gemm/device/gemm.h>
#include <cutlass/gemm/device/gemm_array.h>
#include <cutlass/gemm/device/gemm_grouped.h>
#include <cutlass/gemm/device/gemm_splitk_parallel.h>
#include <cutlass/gemm/kernel/default_gemm_grouped.h>

using namespace cutlass;
using Rows = layout::RowMajor;
using Columns = layout::ColumnMajor;
using Block = gemm::GemmShape<32, 32, 8>;
using Warp = gemm::GemmShape<16, 32, 8>;
using Scalar = gemm::GemmShape<1, 1, 1>;
using Scale = epilogue::thread::LinearCombination<float, 1>;

template <class Operation> void launch() { Operation().run(); }

void drive() {
  launch<gemm::device::Gemm<half_t, Rows, half_t, Columns, float, Rows, float, arch::OpClassTensorOp, arch::Sm75,
                            gemm::GemmShape<64, 64, 32>, gemm::GemmShape<32, 32, 32>, gemm::GemmShape<16, 8, 8>>>();
  launch<gemm::device::GemmArray<float, Rows, float, Rows, float, Rows, float, arch::OpClassSimt, arch::Sm70, Block,
                                 Warp, Scalar, Scale>>();
  launch<gemm::device::GemmSplitKParallel<float, Columns, float, Rows, float, Rows, float, arch::OpClassSimt,
                                          arch::Sm70, Block, Warp, Scalar, Scale>>();
  launch<gemm::device::GemmGrouped<gemm::kernel::DefaultGemmGrouped<
      float, Rows, ComplexTransform::kNone, 1, float, Rows, ComplexTransform::kNone, 1, float, Rows, float,
      arch::OpClassSimt, arch::Sm70, Block, Warp, Scalar, Scale,
      gemm::threadblock::GemmBatchedIdentityThreadblockSwizzle, 2>::GemmKernel>>();
}
