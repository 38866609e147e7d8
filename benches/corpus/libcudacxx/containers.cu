// libcu++'s atomics, which are inline asm on generic addresses, and its containers on the stack.
#include <cuda/atomic>
#include <cuda/std/array>
#include <cuda/std/inplace_vector>
#include <cuda/std/optional>
#include <cuda/std/span>

using cuda::std::array, cuda::std::span;
template <class T> using DeviceAtomic = cuda::atomic_ref<T, cuda::thread_scope_device>;

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void claim_slots(const unsigned *keys, unsigned *table, int *claimed) {
  unsigned key = keys[thread_index()], empty = 0;
  DeviceAtomic<unsigned> slot(table[key % 64]);
  claimed[thread_index()] = slot.compare_exchange_strong(empty, key, cuda::memory_order_relaxed);
}

__global__ void block_maximum(const int *values, int *largest) {
  __shared__ int own;
  cuda::atomic_ref<int, cuda::thread_scope_block> in_block(own);
  if (threadIdx.x == 0) in_block.store(0, cuda::memory_order_relaxed);
  __syncthreads();
  in_block.fetch_max(values[thread_index()], cuda::memory_order_relaxed);
  __syncthreads();
  if (threadIdx.x == 0) DeviceAtomic<int>(*largest).fetch_max(in_block.load(cuda::memory_order_relaxed));
}

__global__ void keep_contacts(const array<float, 8> *distances, float reach, float *out) {
  cuda::std::inplace_vector<float, 8> contacts;
  for (float distance : distances[thread_index()])
    if (distance < reach) contacts.unchecked_push_back(distance);
  out[thread_index()] = contacts.empty() ? reach : contacts[contacts.size() / 2];
}

__global__ void features_or_default(span<const cuda::std::optional<array<double, 12>>> features, array<double, 12> standard,
                                    array<double, 12> *out) {
  if (thread_index() < features.size()) out[thread_index()] = features[thread_index()].value_or(standard);
}
