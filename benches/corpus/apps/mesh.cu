// Finite volumes on a mesh of patches: arrays of views in device memory, captured by lambdas.
#include "include/views.cuh"

using Patches = const Field<double> *;

struct Geometry {
  double origin[3], spacing[3];
  int periodic[3];
};

struct CopyTag {
  Field<double> from, to;
  Box box;
  int shift[3];
};

struct Boundary {
  int kind[6];
  double value[6][4];
};

NOINLINE double limited_slope(const Field<double> &q, int i, int j, int k, int n, int axis) {
  int di = axis == 0, dj = axis == 1, dk = axis == 2;
  double left = q(i, j, k, n) - q(i - di, j - dj, k - dk, n);
  double right = q(i + di, j + dj, k + dk, n) - q(i, j, k, n);
  return left * right <= 0 ? 0 : fabs(left) < fabs(right) ? left : right;
}

NOINLINE void upwind_flux(const Field<double> &q, const Field<double> &speed, int i, int j, int k,
                          int axis, double *flux) {
  double u = speed(i, j, k, axis);
  for (int n = 0; n < 4; ++n) flux[n] = u * (q(i, j, k, n) + limited_slope(q, i, j, k, n, axis) / 2);
}

void axpy(const Box *boxes, Patches y, Patches x, double a) {
  LAUNCH(each_patch_cell, boxes, [=] __device__(int p, int i, int j, int k) {
    for (int n = 0; n < y[p].components; ++n) y[p](i, j, k, n) += a * x[p](i, j, k, n);
  });
}

void smooth(const Box *boxes, Patches phi, Patches rhs, int colour) {
  LAUNCH(each_patch_cell, boxes, [=] __device__(int p, int i, int j, int k) {
    if ((i + j + k + colour) & 1) return;
    const Field<double> &u = phi[p];
    double around = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                    u(i, j, k - 1) + u(i, j, k + 1);
    u(i, j, k) = (around - rhs[p](i, j, k)) / 6;
  });
}

void coarsen(const Box *boxes, Patches coarse, Patches fine) {
  LAUNCH(each_patch_cell, boxes, [=] __device__(int p, int i, int j, int k) {
    double sum = 0;
    for (int c = 0; c < 8; ++c) sum += fine[p](2 * i + (c & 1), 2 * j + (c >> 1 & 1), 2 * k + (c >> 2));
    coarse[p](i, j, k) = sum / 8;
  });
}

void refine(const Box *boxes, Patches fine, Patches coarse) {
  LAUNCH(each_patch_cell, boxes, [=] __device__(int p, int i, int j, int k) {
    double slope = limited_slope(coarse[p], i / 2, j / 2, k / 2, 0, 0);
    fine[p](i, j, k) = coarse[p](i / 2, j / 2, k / 2) + (i & 1 ? 0.25 : -0.25) * slope;
  });
}

void advect(Box box, Field<double> next, Field<double> q, Field<double> speed, Geometry geometry) {
  LAUNCH(each_cell, box, [=] __device__(int i, int j, int k) {
    for (int axis = 0; axis < 3; ++axis) {
      double flux[4];
      upwind_flux(q, speed, i, j, k, axis, flux);
      for (int n = 0; n < 4; ++n) next(i, j, k, n) -= flux[n] / geometry.spacing[axis];
    }
  });
}

void gradient(Box box, Field<double> x, Field<double> y, Field<double> z, Field<double> phi, int axis) {
  LAUNCH(each_cell, box, [=] __device__(int i, int j, int k) {
    const Field<double> &out = axis == 0 ? x : axis == 1 ? y : z;
    out(i, j, k) = phi(i, j, k) - phi(i - (axis == 0), j - (axis == 1), k - (axis == 2));
  });
}

void fill_boundary(Box box, Field<double> q, Boundary boundary, const int *faces) {
  LAUNCH(each_cell, box, [=] __device__(int i, int j, int k) {
    int face = faces[i];
    for (int n = 0; n < q.components; ++n)
      q(i, j, k, n) = boundary.kind[face] ? boundary.value[face][n] : q(i + 1, j, k, n);
  });
}

__global__ void exchange_halos(const CopyTag *tags) {
  const CopyTag &tag = tags[blockIdx.y];
  visit_cell(tag.box, [&](int i, int j, int k) {
    for (int n = 0; n < tag.to.components; ++n)
      tag.to(i, j, k, n) = tag.from(i + tag.shift[0], j + tag.shift[1], k + tag.shift[2], n);
  });
}

NOINLINE double block_maximum(double *scratch, double mine) {
  scratch[threadIdx.x] = mine;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) scratch[threadIdx.x] = fmax(scratch[threadIdx.x], scratch[threadIdx.x + half]);
  }
  __syncthreads();
  return scratch[0];
}

__global__ void fastest_wave(const Box *boxes, Patches speed, double *__restrict__ out) {
  __shared__ double scratch[128];
  double fastest = 0;
  visit_cell(boxes[blockIdx.y], [&](int i, int j, int k) { fastest = fabs(speed[blockIdx.y](i, j, k)); });
  out[blockIdx.y * gridDim.x + blockIdx.x] = block_maximum(scratch, fastest);
}
