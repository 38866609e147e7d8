// Particle records and rays: whole structs that are moved, cleared, and reached through other objects.
#include "include/views.cuh"

struct Particle {
  double position[3], velocity[3], mass, charge, age;
  long long id;
  int cell, kind;
};

struct alignas(16) Body {
  float4 position, velocity, force, spin, orientation, inertia;
};

__global__ void reorder(const Particle *in, const int *order, Particle *out) { out[thread_index()] = in[order[thread_index()]]; }

__global__ void retire(Particle *particles, double lifetime, Particle *retired, int *count) {
  Particle particle = particles[thread_index()];
  if (particle.age < lifetime) return;
  retired[atomicAdd(count, 1)] = particle;
  particles[thread_index()] = {};
}

__global__ void swap_pairs(Body *bodies, const int2 *pairs) {
  int2 pair = pairs[thread_index()];
  Body first = bodies[pair.x];
  bodies[pair.x] = bodies[pair.y];
  bodies[pair.y] = first;
}

__global__ void tiled_gravity(const float4 *positions, int tiles, float4 *forces) {
  __shared__ float4 tile[128];
  float4 own = positions[thread_index()], force = {};
  for (int t = 0; t < tiles; ++t) {
    tile[threadIdx.x] = positions[t * blockDim.x + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < blockDim.x; ++j) {
      float4 other = tile[j];
      float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z, near = rsqrtf(x * x + y * y + z * z + 1e-4f);
      float pull = other.w * near * near * near;
      force.x += pull * x, force.y += pull * y, force.z += pull * z;
    }
    __syncthreads();
  }
  forces[thread_index()] = force;
}

__global__ void stage_bodies(const Body *in, Body *out) {
  __shared__ Body staged[128];
  staged[threadIdx.x] = in[thread_index()];
  __syncthreads();
  out[thread_index()] = staged[blockDim.x - 1 - threadIdx.x];
}

// A vector with room for a few elements in itself.
template <class T, int N> struct SmallVector {
  T *data = room;
  int size = 0;
  T room[N];
  __device__ void push(T value) { data[size++] = value; }
};

__global__ void count_cell_corners(const float2 *positions, int *counts, float *weights) {
  float2 at = positions[thread_index()];
  SmallVector<float, 4> shares;
  for (int c = 0; c < 4; ++c) shares.push((c & 1 ? at.x : 1 - at.x) * (c & 2 ? at.y : 1 - at.y));
  int slot = atomicAdd(counts, 4);
  for (int c = 0; c < 4; ++c) weights[slot + c] = shares.data[c];
}

// A counter-based generator that hands out the four words of each round in turn.
struct Random {
  unsigned words[4], *next = words;
  __device__ Random(unsigned seed) {
    for (unsigned &word : words) word = seed = __umulhi(seed, 0xd2511f53) ^ seed * 0xcd9e8d57;
  }
  __device__ float uniform() { return *next++ * 0x1p-32f; }
};

__global__ void emit(unsigned seed, int *count, float4 *velocities) {
  Random random(seed + thread_index());
  float4 &velocity = velocities[atomicAdd(count, 1)];
  velocity = {random.uniform(), random.uniform(), random.uniform(), random.uniform()};
}

struct Potential {
  float depth[6][6], reach[6][6];
};

template <class Visit> NOINLINE void each_neighbour(View<const int> list, const Visit &visit) {
  for (int n = 0; n < list.size; ++n) visit(list[n]);
}

__global__ void pair_energy(Potential potential, View<const int> neighbours, const float4 *atoms, float *energies) {
  float4 own = atoms[thread_index()];
  float energy = 0;
  each_neighbour(neighbours, [&](int j) {
    unsigned a = __float_as_uint(own.w) % 6, b = __float_as_uint(atoms[j].w) % 6;
    energy += potential.depth[a][b] * fmaxf(potential.reach[a][b] - fabsf(atoms[j].x - own.x), 0);
  });
  energies[thread_index()] = energy;
}

struct Surface {
  float colour[3], roughness;
};

struct Scene {
  Surface surfaces[12], missing;
  int count;
};

NOINLINE const Surface &surface_of(const Scene &scene, int id) {
  return id >= 0 && id < min(scene.count, 12) ? scene.surfaces[id] : scene.missing;
}

__global__ void shade(Scene scene, const int *hits, float *image) {
  const Surface &surface = surface_of(scene, hits[thread_index()]);
  for (int c = 0; c < 3; ++c) image[3 * thread_index() + c] *= surface.colour[c] * (1 - surface.roughness);
}

struct Label {
  char text[24];
};

// Names have at most 24 characters, and are padded with zeros.
__global__ void pad_labels(const char *names, const unsigned char *lengths, Label *labels) {
  Label label = {};
  memcpy(label.text, names + 24 * thread_index(), min(int(lengths[thread_index()]), 24));
  labels[thread_index()] = label;
}

__global__ void pick_coefficient(Potential potential, unsigned terms, const int *kinds, float *out) {
  float used[36];
  unsigned count = min(terms, 35u) + 1;
  memcpy(used, potential.depth, count * sizeof(float));
  out[thread_index()] = used[kinds[thread_index()] % count];
}
