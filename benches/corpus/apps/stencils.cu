// Finite volumes, lattice Boltzmann and image filters: neighbourhoods gathered into small arrays.
#include "include/views.cuh"

constexpr int DIRECTIONS = 19;

struct VelocitySet {
  int step[DIRECTIONS][3], opposite[DIRECTIONS];
  float weight[DIRECTIONS];
};

__constant__ VelocitySet velocity_set;

__device__ inline VelocitySet velocities() { return velocity_set; }

struct alignas(4) Cell {
  float f[DIRECTIONS];
};

__global__ void collide(float *f, int cells, float rate) {
  int i = thread_index();
  if (i >= cells) return;
  const VelocitySet set = velocities();
  float here[DIRECTIONS], density = 0, u[3] = {};
  for (int q = 0; q < DIRECTIONS; ++q) {
    density += here[q] = f[q * cells + i];
    for (int a = 0; a < 3; ++a) u[a] += here[q] * set.step[q][a];
  }
  for (int q = 0; q < DIRECTIONS; ++q) {
    float along = 0, speed = 0;
    for (int a = 0; a < 3; ++a) along += set.step[q][a] * u[a] / density, speed += u[a] * u[a] / (density * density);
    float settled = set.weight[q] * density * (1 + 3 * along + 4.5f * along * along - 1.5f * speed);
    f[q * cells + i] = here[q] + rate * (settled - here[q]);
  }
}

__global__ void bounce_back(Cell *cells, const unsigned char *walls) {
  const VelocitySet set = velocities();
  Cell &cell = cells[thread_index()];
  int q = walls[thread_index()] % DIRECTIONS;
  cell.f[set.opposite[q]] = cell.f[q] * set.weight[q];
}

__global__ void wrap_halo(Cell *cells, int width) { cells[thread_index() + width] = cells[thread_index()]; }

struct Conserved {
  double of[5];
};

__device__ inline double weno(const double *v) {
  const double candidates[3][3] = {{2, -7, 11}, {-1, 5, 2}, {2, 5, -1}}, ideal[3] = {0.1, 0.6, 0.3};
  double sum = 0, total = 0;
  for (int k = 0; k < 3; ++k) {
    double value = 0, bend = v[k] - 2 * v[k + 1] + v[k + 2];
    for (int j = 0; j < 3; ++j) value += candidates[k][j] * v[k + j] / 6;
    double weight = ideal[k] / (1e-6 + bend * bend);
    sum += weight * value, total += weight;
  }
  return sum / total;
}

__global__ void reconstruct(const Conserved *__restrict__ cells, Conserved *__restrict__ faces) {
  Conserved near[5], face;
  memcpy(near, cells + thread_index(), sizeof near);
  for (int n = 0; n < 5; ++n) {
    double line[5];
    for (int k = 0; k < 5; ++k) line[k] = near[k].of[n];
    face.of[n] = weno(line);
  }
  faces[thread_index()] = face;
}

// The flux along an axis that is chosen at launch.
__global__ void euler_flux(const Conserved *cells, int axis, Conserved *fluxes) {
  Conserved u = cells[thread_index()], flux;
  double speed = u.of[1 + axis % 3] / u.of[0], pressure = 0.4 * u.of[4];
  for (int n = 0; n < 5; ++n) flux.of[n] = u.of[n] * speed;
  flux.of[1 + axis % 3] += pressure;
  fluxes[thread_index()] = flux;
}

__global__ void march_in_depth(const float *__restrict__ in, int plane, int depth, float *__restrict__ out) {
  const float weights[5] = {-2.847f, 1.6f, -0.2f, 0.0254f, -0.0018f};
  float window[9] = {};
  for (int z = 0; z < depth; ++z) {
    for (int k = 0; k < 8; ++k) window[k] = window[k + 1];
    window[8] = in[z * plane + thread_index()];
    float sum = 0;
    for (int k = -4; k <= 4; ++k) sum += weights[abs(k)] * window[4 + k];
    out[z * plane + thread_index()] = sum;
  }
}

__global__ void central_difference(const double *__restrict__ in, int radius, double *__restrict__ out) {
  const double weights[5] = {1. / 12, -2. / 3, 0, 2. / 3, -1. / 12};
  double sum = 0;
  for (int k = -min(radius, 2); k <= min(radius, 2); ++k) sum += weights[2 + k] * in[thread_index() + 2 + k];
  out[thread_index()] = sum;
}

__global__ void median_filter(const unsigned char *__restrict__ in, int width, unsigned char *__restrict__ out) {
  unsigned char near[25];
  for (int k = 0; k < 25; ++k) near[k] = in[thread_index() + k / 5 * width + k % 5];
  for (int a = 0; a <= 12; ++a)
    for (int b = a + 1; b < 25; ++b) {
      unsigned char low = min(near[a], near[b]);
      near[b] = max(near[a], near[b]);
      near[a] = low;
    }
  out[thread_index()] = near[12];
}

__global__ void commonest_level(const uchar4 *__restrict__ pixels, int count, int *__restrict__ out) {
  int histogram[64] = {}, best = 0;
  for (int p = 0; p < count; ++p) {
    int level = pixels[thread_index() + p].x / 4;
    if (++histogram[level] > histogram[best]) best = level;
  }
  out[thread_index()] = best;
}

// Up to 8 species, of which a run has only some.
__global__ void normalise_species(double *fractions, int species) {
  double own[8], total = 1e-30;
  int count = min(species, 8);
  for (int s = 0; s < count; ++s) total += own[s] = fmax(fractions[thread_index() * count + s], 0.0);
  for (int s = 0; s < count; ++s) fractions[thread_index() * count + s] = own[s] / total;
}

__global__ void blend_corners(const float (*__restrict__ corners)[4], const int *__restrict__ sides, float4 *__restrict__ out) {
  float colours[6][4];
  for (int c = 0; c < 6; ++c)
    for (int k = 0; k < 4; ++k) colours[c][k] = corners[c][k] * corners[thread_index()][k];
  const float *colour = colours[unsigned(sides[thread_index()]) % 6];
  out[thread_index()] = {colour[0], colour[1], colour[2], colour[3]};
}
