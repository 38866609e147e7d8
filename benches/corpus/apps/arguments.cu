// Structs passed by value that are indexed, selected, handed on and written.
// A kernel that writes an argument has a name that starts with `write_`.
#include "include/views.cuh"

struct Stencil {
  float weights[27];
  int offsets[27];
  int points;
};

struct Lattice {
  float *populations[19];
  int shifts[19];
};

struct Gas {
  double heat[5][6], mass[5], floor;
};

struct TensorList {
  float *tensors[3][24];
  int sizes[24];
  unsigned char tensor_of_block[128];
};

struct Layout {
  int rank, sizes[6], strides[6];
};

__global__ void apply_stencil(Stencil stencil, View<const float> in, View<float> out) {
  int i = thread_index();
  float sum = 0;
  for (int p = 0; p < stencil.points; ++p) sum += stencil.weights[p] * in[i + stencil.offsets[p]];
  out[i] = sum;
}

__global__ void edge_or_interior(Stencil edge, Stencil interior, View<const float> in, View<float> out) {
  int i = thread_index();
  const Stencil &stencil = i < 8 || i >= in.size - 8 ? edge : interior;
  float sum = 0;
  for (int p = 0; p < stencil.points; ++p) sum += stencil.weights[p] * in[i + stencil.offsets[p]];
  out[i] = sum;
}

__global__ void default_or_custom(Gas standard, const Gas *custom, int species, double *temperature) {
  const Gas &gas = custom ? *custom : standard;
  double t = temperature[thread_index()], heat = 0;
  for (int k = 0; k < 6; ++k) heat = heat * t + gas.heat[species][k];
  temperature[thread_index()] = heat / gas.mass[species];
}

__global__ void stream(Lattice even, Lattice odd, int step, int directions) {
  const Lattice &from = step & 1 ? odd : even, &to = step & 1 ? even : odd;
  int i = thread_index();
  for (int q = 0; q < directions; ++q) to.populations[q][i + to.shifts[q]] = from.populations[q][i];
}

__global__ void momentum_step(TensorList list, float rate) {
  int t = list.tensor_of_block[blockIdx.x];
  for (int i = threadIdx.x; i < list.sizes[t]; i += blockDim.x) {
    list.tensors[1][t][i] = 0.9f * list.tensors[1][t][i] + list.tensors[2][t][i];
    list.tensors[0][t][i] -= rate * list.tensors[1][t][i];
  }
}

NOINLINE int offset_in(Layout layout, int i) {
  int offset = 0;
  for (int d = 0; d < layout.rank; i /= layout.sizes[d++]) offset += i % layout.sizes[d] * layout.strides[d];
  return offset;
}

__global__ void strided_copy(Layout from, Layout to, const float *in, float *out) {
  out[offset_in(to, thread_index())] = in[offset_in(from, thread_index())];
}

NOINLINE double enthalpy(const Gas &gas, int species, double t) {
  double sum = 0;
  for (int k = 0; k < 6; ++k) sum = sum * t + gas.heat[species][k];
  return fmax(sum, gas.floor);
}

__global__ void mixture_enthalpy(Gas gas, Field<double> state, double *__restrict__ out) {
  int i = thread_index();
  double sum = 0;
  for (int s = 1; s < state.components; ++s) sum += state(i, 0, 0, s) * enthalpy(gas, s - 1, state(i, 0, 0));
  out[i] = sum;
}

__global__ void pick_component(const float *__restrict__ x, const float *__restrict__ y,
                               const float *__restrict__ z, const int *__restrict__ axes, float *__restrict__ out) {
  const float *components[3] = {x, y, z};
  out[thread_index()] = components[axes[thread_index()]][thread_index()];
}

__global__ void chosen_copy(Layout a, Layout b, int which, int *out) {
  Layout layout = which ? a : b;
  out[thread_index()] = layout.strides[out[thread_index()]];
}

__global__ void broadcast(Gas gas, Gas *out) { out[thread_index()] = gas; }

__global__ void write_point_count(Stencil stencil, View<const float> in, View<float> out) {
  int i = thread_index();
  if (i + stencil.points > in.size) stencil.points = in.size - i;
  float sum = 0;
  for (int p = 0; p < stencil.points; ++p) sum += stencil.weights[p] * in[i + stencil.offsets[p]];
  out[i] = sum;
}

__global__ void write_reduced_axis(Layout layout, int axis, const float *in, float *out) {
  layout.sizes[axis] = 1;
  int i = thread_index(), offset = 0;
  for (int d = 0; d < layout.rank; i /= layout.sizes[d++]) offset += i % layout.sizes[d] * layout.strides[d];
  out[thread_index()] = in[offset];
}

__global__ void write_scaled_masses(Gas gas, int count, const int *species, double *out) {
  for (int s = 0; s < count; ++s) gas.mass[s] *= out[s];
  int s = species[thread_index()];
  out[count + thread_index()] = gas.mass[s] * gas.heat[s][0];
}

NOINLINE void repair(Gas &gas, double t) {
  for (int s = 0; s < 5; ++s) gas.heat[s][0] += t;
}

__global__ void write_on_rare_path(Gas gas, int species, double *temperature) {
  double t = temperature[thread_index()];
  if (__builtin_expect(t < 0, 0)) repair(gas, t);
  temperature[thread_index()] = gas.heat[species][0] * t;
}
