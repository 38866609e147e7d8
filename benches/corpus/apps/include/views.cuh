// The portability layer of a simulation code: views of device arrays, and loops over lambdas.
#pragma once

#define NOINLINE __device__ __attribute__((noinline))

struct Box {
  int low[3], size[3];
  __host__ __device__ int cells() const { return size[0] * size[1] * size[2]; }
};

template <class T> struct View {
  T *data;
  int size;
  __device__ T &operator[](int i) const { return data[i]; }
};

// A box of cells with several components.
template <class T> struct Field {
  T *data;
  long long stride[3];
  int low[3];
  int components;
  __device__ T &operator()(int i, int j, int k, int n = 0) const {
    return data[(i - low[0]) + (j - low[1]) * stride[0] + (k - low[2]) * stride[1] + n * stride[2]];
  }
};

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class Body> __global__ void each_index(int count, Body body) {
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) body(i);
}

template <class Body> __device__ void visit_cell(const Box &box, const Body &body) {
  int cell = thread_index();
  if (cell >= box.cells()) return;
  int row = cell / box.size[0];
  body(box.low[0] + cell % box.size[0], box.low[1] + row % box.size[1], box.low[2] + row / box.size[1]);
}

template <class Body> __global__ void each_cell(Box box, Body body) { visit_cell(box, body); }

// One launch over every patch of a mesh level.
template <class Body> __global__ void each_patch_cell(const Box *boxes, Body body) {
  int patch = blockIdx.y;
  visit_cell(boxes[patch], [&](int i, int j, int k) { body(patch, i, j, k); });
}

#define LAUNCH(kernel, ...) kernel<<<256, 128>>>(__VA_ARGS__)
