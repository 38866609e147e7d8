// Kernels built from CUB's block-wide and warp-wide primitives.
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

constexpr int kThreads = 64;
constexpr int kItems = 2;
constexpr int kTile = kThreads * kItems;

template <class T> struct Span {
  T *data;
  int size;
};

struct Less {
  template <class T> __device__ bool operator()(T a, T b) const { return a < b; }
};
struct Differs {
  template <class T> __device__ bool operator()(T a, T b) const { return a != b; }
};
struct Minus {
  template <class T> __device__ T operator()(T a, T b) const { return a - b; }
};

template <class T, cub::BlockReduceAlgorithm Algorithm>
__global__ void tile_sums(Span<const T> in, T *__restrict__ out) {
  using Reduce = cub::BlockReduce<T, kThreads, Algorithm>;
  __shared__ typename Reduce::TempStorage scratch;
  T items[kItems];
  int start = blockIdx.x * kTile;
  cub::LoadDirectStriped<kThreads>(threadIdx.x, in.data + start, items, in.size - start, T{});
  T sum = Reduce(scratch).Sum(items);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}
template __global__ void tile_sums<float, cub::BLOCK_REDUCE_RAKING>(Span<const float>, float *);
template __global__ void tile_sums<double, cub::BLOCK_REDUCE_WARP_REDUCTIONS>(Span<const double>, double *);

template <cub::BlockLoadAlgorithm Loading, cub::BlockStoreAlgorithm Storing>
__global__ void tile_scans(const int *__restrict__ in, int *__restrict__ out) {
  using Load = cub::BlockLoad<int, kThreads, kItems, Loading>;
  using Scan = cub::BlockScan<int, kThreads>;
  using Store = cub::BlockStore<int, kThreads, kItems, Storing>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Scan::TempStorage scan;
    typename Store::TempStorage store;
  } scratch;
  int items[kItems];
  Load(scratch.load).Load(in + blockIdx.x * kTile, items);
  __syncthreads();
  Scan(scratch.scan).ExclusiveSum(items, items);
  __syncthreads();
  Store(scratch.store).Store(out + blockIdx.x * kTile, items);
}
template __global__ void tile_scans<cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_VECTORIZE>(const int *, int *);
template __global__ void tile_scans<cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE>(const int *, int *);

__global__ void radix_sort_tiles(Span<unsigned> keys, Span<float> values) {
  using Sort = cub::BlockRadixSort<unsigned, kThreads, kItems, float>;
  __shared__ Sort::TempStorage scratch;
  unsigned key[kItems];
  float value[kItems];
  int start = blockIdx.x * kTile;
  cub::LoadDirectBlocked(threadIdx.x, keys.data + start, key);
  cub::LoadDirectBlocked(threadIdx.x, values.data + start, value);
  Sort(scratch).Sort(key, value);
  cub::StoreDirectBlocked(threadIdx.x, keys.data + start, key);
  cub::StoreDirectBlocked(threadIdx.x, values.data + start, value);
}

__global__ void merge_sort_rows(const Span<float> *rows) {
  using Sort = cub::BlockMergeSort<float, kThreads, kItems>;
  __shared__ Sort::TempStorage scratch;
  Span<float> row = rows[blockIdx.x];
  float keys[kItems];
  cub::LoadDirectBlocked(threadIdx.x, row.data, keys, row.size, 3e38f);
  Sort(scratch).Sort(keys, Less{});
  cub::StoreDirectBlocked(threadIdx.x, row.data, keys, row.size);
}

template <cub::BlockHistogramAlgorithm Algorithm>
__global__ void count_bytes(const unsigned char *in, unsigned *totals) {
  using Histogram = cub::BlockHistogram<unsigned char, kThreads, kItems, 256, Algorithm>;
  __shared__ typename Histogram::TempStorage scratch;
  __shared__ unsigned bins[256];
  unsigned char items[kItems];
  cub::LoadDirectStriped<kThreads>(threadIdx.x, in + blockIdx.x * kTile, items);
  Histogram(scratch).Histogram(items, bins);
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += kThreads) atomicAdd(totals + bin, bins[bin]);
}
template __global__ void count_bytes<cub::BLOCK_HISTO_ATOMIC>(const unsigned char *, unsigned *);
template __global__ void count_bytes<cub::BLOCK_HISTO_SORT>(const unsigned char *, unsigned *);

__global__ void flag_heads(Span<const int> in, Span<int> flags) {
  using Heads = cub::BlockDiscontinuity<int, kThreads>;
  __shared__ Heads::TempStorage scratch;
  int items[kItems], heads[kItems];
  cub::LoadDirectBlocked(threadIdx.x, in.data, items, in.size, 0);
  Heads(scratch).FlagHeads(heads, items, Differs{});
  cub::StoreDirectBlocked(threadIdx.x, flags.data, heads, flags.size);
}

__global__ void differences(Span<const float> in, float *__restrict__ out) {
  using Adjacent = cub::BlockAdjacentDifference<float, kThreads>;
  __shared__ Adjacent::TempStorage scratch;
  float items[kItems], steps[kItems];
  cub::LoadDirectBlocked(threadIdx.x, in.data, items, in.size, 0.f);
  Adjacent(scratch).SubtractLeft(items, steps, Minus{});
  cub::StoreDirectBlocked(threadIdx.x, out, steps, in.size);
}

__global__ void row_sums(const Span<const float> *__restrict__ rows, float *__restrict__ out) {
  __shared__ cub::WarpReduce<float>::TempStorage scratch;
  Span<const float> row = rows[blockIdx.x];
  float sum = 0;
  for (int i = threadIdx.x; i < row.size; i += 32) sum += row.data[i];
  sum = cub::WarpReduce<float>(scratch).Sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void warp_offsets(Span<int> counts) {
  __shared__ cub::WarpScan<int>::TempStorage scratch;
  int offset;
  cub::WarpScan<int>(scratch).ExclusiveSum(counts.data[threadIdx.x], offset);
  counts.data[threadIdx.x] = offset;
}
