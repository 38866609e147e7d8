// Thrust's element-wise algorithms and searches, over fancy iterators and functors that hold pointers.
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/swap.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

struct Axpy {
  float a;
  __device__ float operator()(float x, float y) const { return a * x + y; }
};

struct Polynomial {
  float coefficients[8];
  int degree;
  __device__ float operator()(int i) const {
    float sum = 0;
    for (int k = degree; k >= 0; --k) sum = sum * i + coefficients[k];
    return sum;
  }
};

struct SparseRow {
  const int *starts, *columns;
  const float *values, *x;
  float *y;
  __device__ void operator()(int row) const {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
};

struct SumColumns {
  float *const *columns;
  int count;
  __device__ void operator()(int row) const {
    for (int k = 1; k < count; ++k) columns[0][row] += columns[k][row];
  }
};

struct Drift {
  float dt;
  template <class Tuple> __device__ void operator()(Tuple particle) const {
    cuda::std::get<0>(particle) += dt * cuda::std::get<1>(particle);
  }
};

struct Palette {
  int colours[16];
  __device__ int operator()(int x) const { return colours[x & 15]; }
};

void drive(int n, float *x, float *y, int *map, int *out, Polynomial polynomial, SparseRow row,
           SumColumns columns, Palette palette) {
  auto gpu = thrust::device;
  thrust::counting_iterator<int> index(0);
  auto particles = thrust::make_zip_iterator(x, y);
  auto permuted = thrust::make_permutation_iterator(x, map);
  auto coloured = thrust::make_transform_iterator(map, palette);

  thrust::fill(gpu, x, x + n, 1.f);
  thrust::sequence(gpu, map, map + n);
  thrust::tabulate(gpu, x, x + n, polynomial);
  thrust::transform(gpu, x, x + n, y, y, Axpy{2});
  thrust::for_each(gpu, index, index + n, row);
  thrust::for_each(gpu, index, index + n, columns);
  thrust::for_each(gpu, particles, particles + n, Drift{0.1f});
  thrust::copy(gpu, coloured, coloured + n, out);
  thrust::transform(gpu, permuted, permuted + n, y, y, Axpy{3});
  thrust::gather(gpu, map, map + n, x, y);
  thrust::scatter(gpu, x, x + n, map, y);
  thrust::replace(gpu, map, map + n, 0, 1);
  thrust::reverse(gpu, x, x + n);
  thrust::swap_ranges(gpu, map, map + n, out);
  thrust::lower_bound(gpu, x, x + n, y, y + n, out);
}
