// CUTLASS's arrays and converters, as an epilogue uses them on quantised and half-precision fragments.
#include <cutlass/array.h>
#include <cutlass/epilogue/thread/activation.h>
#include <cutlass/numeric_conversion.h>

using namespace cutlass;

template <class To, class From, int N>
__global__ void convert(const AlignedArray<From, N, 16> *in, AlignedArray<To, N, 16> *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  static_cast<Array<To, N> &>(out[i]) = NumericArrayConverter<To, From, N>()(in[i]);
}

template <class T, int N> __global__ void scale_and_rectify(T scale, const AlignedArray<T, N, 16> *bias, AlignedArray<T, N, 16> *values) {
  using Fragment = Array<T, N>;
  Fragment &fragment = values[blockIdx.x * blockDim.x + threadIdx.x];
  fragment = epilogue::thread::ReLu<Fragment>()(multiply_add<Fragment>()(scale, fragment, bias[threadIdx.x]));
}

void drive() {
  convert<half_t, int4b_t, 32><<<256, 128>>>(nullptr, nullptr);
  convert<half_t, int8_t, 16><<<256, 128>>>(nullptr, nullptr);
  convert<int8_t, float, 16><<<256, 128>>>(nullptr, nullptr);
  convert<bfloat16_t, float, 32><<<256, 128>>>(nullptr, nullptr);
  scale_and_rectify<half_t, 8><<<256, 128>>>(half_t(2), nullptr, nullptr);
  scale_and_rectify<float, 32><<<256, 128>>>(2, nullptr, nullptr);
}
