// Thrust's reductions, scans, compaction and comparison sort.
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

struct Particle {
  float position[3], mass;
  long long id;
};

struct Energy {
  const double *mass, *speed;
  __host__ __device__ double operator()(int i) const { return mass[i] * speed[i] * speed[i] / 2; }
};

struct AlongAxis {
  int axis;
  __device__ bool operator()(const Particle &a, const Particle &b) const {
    return a.position[axis] < b.position[axis];
  }
};

struct Alive {
  const char *flags;
  __device__ bool operator()(long long id) const { return flags[id]; }
};

double drive(int n, Particle *particles, long long *ids, double *x, Energy energy, Alive alive) {
  auto gpu = thrust::device;
  thrust::counting_iterator<int> index(0);
  thrust::sort(gpu, particles, particles + n, AlongAxis{n % 3});
  thrust::inclusive_scan(gpu, x, x + n, x);
  thrust::copy_if(gpu, ids, ids + n, ids + n, alive);
  return thrust::transform_reduce(gpu, index, index + n, energy, 0.0, cuda::std::plus<double>{});
}
