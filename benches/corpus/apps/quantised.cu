// Inference on quantised and half-precision weights: blocks that are unpacked into small arrays.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "include/views.cuh"

// 32 weights of 4 bits, and of 8 bits, with one scale.
struct Nibbles {
  __half scale;
  unsigned char packed[16];
};

struct Bytes {
  __half scale;
  signed char values[32];
};

// 128 weights of 4 bits in 8 groups, each with a scale of its own.
struct alignas(16) Grouped {
  __half scale, offset;
  unsigned char group_scales[12], packed[64];
};

struct Codebook {
  float levels[16];
};

__constant__ Codebook codebook;

__device__ inline Codebook current_codebook() { return codebook; }

__global__ void dequantise(const Nibbles *__restrict__ blocks, __half *__restrict__ out) {
  Nibbles block = blocks[thread_index()];
  __half weights[32];
  for (int j = 0; j < 16; ++j) {
    weights[j] = block.scale * __int2half_rn((block.packed[j] & 15) - 8);
    weights[j + 16] = block.scale * __int2half_rn((block.packed[j] >> 4) - 8);
  }
  memcpy(reinterpret_cast<uint4 *>(out) + 4 * thread_index(), weights, sizeof weights);
}

__global__ void dequantise_by_codebook(const unsigned *__restrict__ codes, const float *__restrict__ scales,
                                       float4 *__restrict__ out) {
  Codebook book = current_codebook();
  int i = thread_index();
  unsigned word = codes[i];
  float4 weights[2];
  for (int j = 0; j < 8; ++j) reinterpret_cast<float *>(weights)[j] = scales[i / 8] * book.levels[word >> 4 * j & 15];
  out[2 * i] = weights[0];
  out[2 * i + 1] = weights[1];
}

__global__ void dequantise_non_linear(const Nibbles *__restrict__ blocks, float *__restrict__ out) {
  const signed char levels[16] = {-120, -96, -75, -57, -42, -29, -17, -6, 4, 15, 27, 40, 55, 73, 95, 121};
  const Nibbles &block = blocks[thread_index() / 16];
  unsigned char pair = block.packed[thread_index() % 16];
  out[2 * thread_index()] = __half2float(block.scale) * levels[pair & 15];
  out[2 * thread_index() + 1] = __half2float(block.scale) * levels[pair >> 4];
}

__global__ void quantise(const float4 *__restrict__ in, Bytes *__restrict__ blocks) {
  float4 quads[8];
  for (int q = 0; q < 8; ++q) quads[q] = in[8 * thread_index() + q];
  const float *values = reinterpret_cast<const float *>(quads);
  float largest = 1e-12f;
  for (int j = 0; j < 32; ++j) largest = fmaxf(largest, fabsf(values[j]));
  Bytes block;
  block.scale = __float2half(largest / 127);
  for (int j = 0; j < 32; ++j) block.values[j] = __float2int_rn(values[j] * (127 / largest));
  blocks[thread_index()] = block;
}

__global__ void grouped_dot(const Grouped *__restrict__ rows, const __half2 *__restrict__ x, int blocks_in_row,
                            float *__restrict__ y) {
  float sum = 0;
  for (int b = 0; b < blocks_in_row; ++b) {
    Grouped block = rows[thread_index() * blocks_in_row + b];
    for (int j = 0; j < 64; ++j) {
      float scale = __half2float(block.scale) * block.group_scales[j / 8];
      float2 pair = __half22float2(x[64 * b + j]);
      sum += scale * ((block.packed[j] & 15) * pair.x + (block.packed[j] >> 4) * pair.y);
    }
    sum -= __half2float(block.offset);
  }
  y[thread_index()] = sum;
}

__global__ void gather_experts(const Grouped *experts, const int *chosen, Grouped *out) {
  out[thread_index()] = experts[chosen[thread_index()]];
}

template <class T, int N> struct alignas(sizeof(T) * N) Pack {
  T lanes[N];
};

// Reads a whole pack, or the few elements that are left at the end of the array.
template <class T, int N> __device__ Pack<T, N> load_pack(const T *from, int left) {
  if (left >= N) return *reinterpret_cast<const Pack<T, N> *>(from);
  Pack<T, N> pack = {};
  for (int j = 0; j < left; ++j) pack.lanes[j] = from[j];
  return pack;
}

__global__ void add_bias(const __nv_bfloat16 *in, const __nv_bfloat16 *bias, int count, Pack<__nv_bfloat16, 8> *out) {
  int first = 8 * thread_index();
  if (first >= count) return;
  auto x = load_pack<__nv_bfloat16, 8>(in + first, count - first), b = load_pack<__nv_bfloat16, 8>(bias + first, count - first);
  for (int j = 0; j < 8; ++j) x.lanes[j] = __float2bfloat16(__bfloat162float(x.lanes[j]) + __bfloat162float(b.lanes[j]));
  out[thread_index()] = x;
}

__global__ void __launch_bounds__(128) rms_norm(const Pack<__half, 8> *in, const Pack<__half, 8> *gain, Pack<__half, 8> *out) {
  Pack<__half, 8> row[4];
  float squares = 1e-6f;
  for (int p = 0; p < 4; ++p) {
    row[p] = in[4 * thread_index() + p];
    for (__half value : row[p].lanes) squares += __half2float(value) * __half2float(value);
  }
  __half factor = __float2half(rsqrtf(squares / 32));
  for (int p = 0; p < 4; ++p) {
    Pack<__half, 8> scale = gain[p];
    for (int j = 0; j < 8; ++j) row[p].lanes[j] *= factor * scale.lanes[j];
    out[4 * thread_index() + p] = row[p];
  }
}

__global__ void append_to_cache(const uint4 *keys, const uint4 *values, const int *slots, uint4 *key_cache,
                                uint4 *value_cache) {
  int to = slots[blockIdx.x] * blockDim.x + threadIdx.x;
  key_cache[to] = keys[thread_index()];
  value_cache[to] = values[thread_index()];
}
