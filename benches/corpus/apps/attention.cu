// Attention and its neighbours: tiles in shared memory, and rows of accumulators in each thread.
#include <cuda_fp16.h>

#include "include/views.cuh"

constexpr int HEAD = 32, TILE = 8;

struct alignas(16) Row {
  float at[HEAD];
};

struct alignas(16) HalfRow {
  __half2 at[HEAD / 2];
};

// A running softmax: the largest score so far, the sum of the weights, and the weighted values.
struct Softmax {
  float largest, total;
  Row sum;

  __device__ void add(float score, const Row &value) {
    float next = fmaxf(largest, score), fade = __expf(largest - next), weight = __expf(score - next);
    for (int d = 0; d < HEAD; ++d) sum.at[d] = sum.at[d] * fade + weight * value.at[d];
    total = total * fade + weight;
    largest = next;
  }
};

__device__ inline float dot(const Row &a, const Row &b) {
  float sum = 0;
  for (int d = 0; d < HEAD; ++d) sum += a.at[d] * b.at[d];
  return sum;
}

__global__ void __launch_bounds__(128) tiled_attention(const Row *queries, const Row *keys, const Row *values, int tiles, Row *out) {
  __shared__ Row key_tile[TILE], value_tile[TILE];
  Row query = queries[thread_index()];
  Softmax state = {-1e30f};
  for (int t = 0; t < tiles; ++t) {
    for (int r = threadIdx.x; r < TILE; r += blockDim.x) {
      key_tile[r] = keys[t * TILE + r];
      value_tile[r] = values[t * TILE + r];
    }
    __syncthreads();
    for (int r = 0; r < TILE; ++r) state.add(dot(query, key_tile[r]), value_tile[r]);
    __syncthreads();
  }
  for (float &value : state.sum.at) value /= state.total;
  out[thread_index()] = state.sum;
}

__global__ void paged_scores(const HalfRow *__restrict__ queries, const HalfRow *const *__restrict__ pages,
                             float *__restrict__ weights) {
  HalfRow query = queries[blockIdx.x];
  const HalfRow *page = pages[threadIdx.x];
  float scores[TILE], largest = -1e30f;
  for (int r = 0; r < TILE; ++r) {
    HalfRow key = page[r];
    __half2 sum = __float2half2_rn(0);
    for (int d = 0; d < HEAD / 2; ++d) sum = __hfma2(query.at[d], key.at[d], sum);
    scores[r] = __low2float(sum) + __high2float(sum);
    largest = fmaxf(largest, scores[r]);
  }
  for (int r = 0; r < TILE; ++r) weights[thread_index() * TILE + r] = __expf(scores[r] - largest);
}

__global__ void merge_splits(const Softmax *parts, int splits, Softmax *out) {
  Softmax state = parts[thread_index() * splits];
  for (int s = 1; s < splits; ++s) {
    const Softmax &part = parts[thread_index() * splits + s];
    state.add(part.largest + __logf(part.total), part.sum);
  }
  out[thread_index()] = state;
}

__global__ void clear_states(Softmax *states) { states[thread_index()] = {}; }

__global__ void rotate_pairs(Row *rows, const float2 *__restrict__ turns, int rotated) {
  Row row = rows[thread_index()];
  for (int d = 0; d < min(rotated, HEAD / 2); ++d) {
    float x = row.at[2 * d], y = row.at[2 * d + 1];
    row.at[2 * d] = x * turns[d].x - y * turns[d].y;
    row.at[2 * d + 1] = x * turns[d].y + y * turns[d].x;
  }
  rows[thread_index()] = row;
}

// Two tiles in shared memory, of which one is read while the other is filled.
struct DoubleBuffer {
  float4 *tiles[2];
  int front = 0;
  __device__ DoubleBuffer(float4 *first, float4 *second) : tiles{first, second} {}
};

__global__ void pipelined_sum(const float4 *in, int steps, float4 *out) {
  __shared__ float4 even[128], odd[128];
  DoubleBuffer buffer(even, odd);
  float4 sum = {};
  even[threadIdx.x] = in[threadIdx.x];
  for (int s = 1; s <= steps; ++s, buffer.front ^= 1) {
    __syncthreads();
    buffer.tiles[buffer.front ^ 1][threadIdx.x] = in[s * blockDim.x + threadIdx.x];
    float4 next = buffer.tiles[buffer.front][blockDim.x - 1 - threadIdx.x];
    sum = {sum.x + next.x, sum.y + next.y, sum.z + next.z, sum.w + next.w};
  }
  out[thread_index()] = sum;
}

__global__ void route_to_experts(const float *__restrict__ logits, int experts, int2 *__restrict__ chosen) {
  float best[4] = {-1e30f, -1e30f, -1e30f, -1e30f};
  int which[4] = {};
  for (int e = 0; e < experts; ++e) {
    float logit = logits[thread_index() * experts + e];
    int place = 3;
    if (logit <= best[place]) continue;
    for (; place > 0 && best[place - 1] < logit; --place) best[place] = best[place - 1], which[place] = which[place - 1];
    best[place] = logit, which[place] = e;
  }
  for (int k = 0; k < 4; ++k) chosen[4 * thread_index() + k] = {which[k], __float_as_int(best[k])};
}

__global__ void state_space_scan(const float *__restrict__ x, const float *__restrict__ decay, int steps,
                                 float *__restrict__ y) {
  float state[48] = {};
  for (int t = 0; t < steps; ++t) {
    float input = x[t * blockDim.x + threadIdx.x], sum = 0;
    for (int n = 0; n < 48; ++n) {
      float keep = expf(input * decay[n]);
      state[n] = keep * state[n] + (1 - keep) * input;
      sum += state[n];
    }
    y[t * blockDim.x + threadIdx.x] = sum;
  }
}
