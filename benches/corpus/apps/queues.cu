// Work queues and tables that threads share: addresses in inline asm, in shared variables and in clusters.
#include "include/views.cuh"

__device__ inline int load_acquire(const int *address) {
  int value;
  asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  return value;
}

__device__ inline void store_release(int *address, int value) {
  asm volatile("st.release.gpu.b32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

__device__ inline int fetch_add(int *address, int amount) {
  int old;
  asm volatile("atom.relaxed.gpu.add.s32 %0, [%1], %2;" : "=r"(old) : "l"(address), "r"(amount) : "memory");
  return old;
}

__device__ inline unsigned lane() {
  unsigned id;
  asm("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
}

struct Queue {
  int *items, *ready, *tail;
};

__global__ void enqueue(Queue queue, const int *items) {
  int slot = fetch_add(queue.tail, 1);
  queue.items[slot] = items[thread_index()];
  store_release(queue.ready + slot, 1);
}

__global__ void poll(Queue queue, int *out) {
  out[thread_index()] = load_acquire(queue.ready + thread_index()) ? queue.items[thread_index()] : -1;
}

__global__ void count_in_block(const unsigned *keys, int *counts) {
  __shared__ int bins[16];
  for (int b = threadIdx.x; b < 16; b += blockDim.x) bins[b] = 0;
  __syncthreads();
  fetch_add(bins + keys[thread_index()] % 16, 1);
  __syncthreads();
  for (int b = threadIdx.x; b < 16; b += blockDim.x) fetch_add(counts + b, bins[b]);
}

// One thread carves up the block's scratch memory, and the others use its pieces.
__global__ void carve_scratch(const float *in, float *out) {
  __shared__ float arena[512];
  __shared__ float *values, *squares;
  if (threadIdx.x == 0) values = arena, squares = arena + blockDim.x;
  __syncthreads();
  values[threadIdx.x] = in[thread_index()];
  squares[threadIdx.x] = in[thread_index()] * in[thread_index()];
  __syncthreads();
  out[thread_index()] = squares[blockDim.x - 1 - threadIdx.x] - values[0];
}

__global__ void collect_rows(const float *const *rows, float *out) {
  __shared__ float kept[256];
  __shared__ float *cursor;
  __shared__ const float *row;
  if (threadIdx.x == 0) cursor = kept + blockIdx.x % 2 * 128, row = rows[blockIdx.x];
  __syncthreads();
  cursor[threadIdx.x] = row[threadIdx.x];
  __syncthreads();
  out[thread_index()] = cursor[blockDim.x - 1 - threadIdx.x] + rows[0][threadIdx.x];
}

struct LaneWeights {
  float of[32];
};

__global__ void weigh_by_lane(LaneWeights weights, float *values) { values[thread_index()] *= weights.of[lane()]; }

// Every lane takes the first lane's choice, so the index is the same across the warp.
__global__ void weigh_by_leader(LaneWeights weights, const unsigned *choices, float *values) {
  values[thread_index()] *= weights.of[__shfl_sync(~0u, choices[thread_index()], 0) % 32];
}

__device__ const float low_pass[8] = {-0.011f, 0.033f, 0.031f, -0.187f, -0.028f, 0.631f, 0.715f, 0.230f};
__device__ const float high_pass[8] = {-0.230f, 0.715f, -0.631f, -0.028f, 0.187f, 0.031f, -0.033f, -0.011f};
__device__ const float *const filters[2] = {low_pass, high_pass};

__global__ void filter_bank(const float *__restrict__ in, float *__restrict__ out) {
  const float *taps = filters[blockIdx.x % 2];
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += taps[k] * in[thread_index() + k];
  out[thread_index()] = sum;
}

#if __CUDA_ARCH__ >= 900
// The last thread's right-hand neighbour is in the next block of the cluster.
__global__ void smooth_across_cluster(const float *in, float *out) {
  __shared__ float tile[128];
  tile[threadIdx.x] = in[thread_index()];
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  unsigned next = (__clusterRelativeBlockRank() + 1) % __clusterSizeInBlocks();
  const float *right = tile + threadIdx.x + 1;
  if (threadIdx.x + 1 == blockDim.x) right = static_cast<const float *>(__cluster_map_shared_rank(tile, next));
  out[thread_index()] = (tile[threadIdx.x] + *right) / 2;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}
#endif
