// Particles in cells and Monte Carlo transport: deep calls that are not inlined, and recursion.
#include "include/views.cuh"

struct Species {
  float *position[3], *velocity[3], *weight;
  float charge;
  int count;
};

struct Fields {
  Field<float> electric[3], current[3];
};

NOINLINE void shape(float x, float *weights) {
  weights[1] = x - floorf(x);
  weights[0] = 1 - weights[1];
}

NOINLINE float interpolate(const Field<float> &field, const float *at) {
  float wx[2], wy[2], sum = 0;
  shape(at[0], wx);
  shape(at[1], wy);
  for (int c = 0; c < 4; ++c) sum += wx[c & 1] * wy[c >> 1] * field(at[0] + (c & 1), at[1] + (c >> 1), at[2]);
  return sum;
}

NOINLINE void accelerate(const Species &species, const Fields &fields, int p, float dt) {
  float at[3] = {species.position[0][p], species.position[1][p], species.position[2][p]};
  for (int axis = 0; axis < 3; ++axis)
    species.velocity[axis][p] += dt * species.charge * interpolate(fields.electric[axis], at);
}

__global__ void push(Species species, Fields fields, float dt) {
  if (thread_index() < species.count) accelerate(species, fields, thread_index(), dt);
}

__global__ void push_all(const Species *species, const Fields *fields, float dt) {
  if (thread_index() < species[blockIdx.y].count) accelerate(species[blockIdx.y], *fields, thread_index(), dt);
}

NOINLINE void spread(float *cells, float x, float amount) {
  float weights[2];
  shape(x, weights);
  atomicAdd(cells + int(x), amount * weights[0]);
  atomicAdd(cells + int(x) + 1, amount * weights[1]);
}

__global__ void deposit(Species species, View<float> density) {
  __shared__ float near[129];
  near[threadIdx.x] = 0;
  __syncthreads();
  int p = thread_index();
  float x = species.position[0][p];
  if (x < 128) spread(near, x, species.weight[p]);
  else spread(density.data, x, species.weight[p]);
  __syncthreads();
  atomicAdd(&density[threadIdx.x], near[threadIdx.x]);
}

void drift(const Species *all, int kinds, int count, float dt) {
  LAUNCH(each_index, count, [=] __device__(int p) {
    for (int s = 0; s < kinds; ++s)
      for (int axis = 0; axis < 3; ++axis) all[s].position[axis][p] += dt * all[s].velocity[axis][p];
  });
}

struct Nuclide {
  View<const float> energies, cross_sections;
};

struct Material {
  View<const int> nuclides;
  const float *densities;
};

struct Library {
  const Nuclide *nuclides;
  const Material *materials;
};

NOINLINE int bracket(View<const float> grid, float x) {
  int low = 0, high = grid.size - 1;
  while (high - low > 1) {
    int middle = (low + high) / 2;
    if (grid[middle] > x) high = middle;
    else low = middle;
  }
  return low;
}

NOINLINE float microscopic(const Nuclide &nuclide, float energy) {
  int i = bracket(nuclide.energies, energy);
  float t = (energy - nuclide.energies[i]) / (nuclide.energies[i + 1] - nuclide.energies[i]);
  return (1 - t) * nuclide.cross_sections[i] + t * nuclide.cross_sections[i + 1];
}

NOINLINE float macroscopic(const Library &library, int material, float energy) {
  const Material &mix = library.materials[material];
  float total = 0;
  for (int n = 0; n < mix.nuclides.size; ++n)
    total += mix.densities[n] * microscopic(library.nuclides[mix.nuclides[n]], energy);
  return total;
}

__global__ void look_up(Library library, const int *materials, const float *energies, float *__restrict__ out) {
  int p = thread_index();
  out[p] = macroscopic(library, materials[p], energies[p]);
}

struct Neutron {
  float x, energy;
  unsigned seed;
};

NOINLINE float uniform(unsigned &seed) {
  seed = seed * 1664525 + 1013904223;
  return (seed >> 8) * 0x1p-24f;
}

NOINLINE void fly(Neutron &neutron, const Library &library, const int *zones, float *tally) {
  float total = macroscopic(library, zones[int(neutron.x)], neutron.energy);
  neutron.x -= __logf(uniform(neutron.seed)) / total;
  neutron.energy *= uniform(neutron.seed);
  atomicAdd(tally + int(neutron.x), total);
}

__global__ void transport(View<Neutron> bank, Library library, const int *zones, float *tally) {
  Neutron neutron = bank[thread_index()];
  while (neutron.energy > 1e-3f) fly(neutron, library, zones, tally);
  bank[thread_index()] = neutron;
}

struct Node {
  const Node *children[2];
  float centre, width, mass;
};

__device__ float attraction(const Node *node, float x) {
  if (!node) return 0;
  float distance = fabsf(node->centre - x);
  if (node->width < distance) return node->mass / (distance * distance);
  return attraction(node->children[0], x) + attraction(node->children[1], x);
}

__global__ void tree_forces(const Node *root, const float *__restrict__ x, float *__restrict__ force) {
  force[thread_index()] = attraction(root, x[thread_index()]);
}

__device__ inline void add_neighbours(const float *__restrict__ x, const int *__restrict__ neighbours,
                                      int count, float *__restrict__ force, int p) {
  for (int n = 0; n < count; ++n) *force += x[neighbours[n]] - x[p];
}

void springs(Species species, const View<int> *lists, float *force) {
  LAUNCH(each_index, species.count, [=] __device__(int p) {
    add_neighbours(species.position[0], lists[p].data, lists[p].size, force + p, p);
  });
}
