#include "plate.cuh"
#include <cstdio>
#include <cstdlib>

constexpr int PLATES = 4, SIDE = 512, STEPS = 1000;

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "heat: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

__global__ void fill(const Plate *plates, float temperature) {
  plates[blockIdx.y].fields[0].at(threadIdx.x, blockIdx.x) = temperature;
}

int main() {
  Plate plates[PLATES], *on_device;
  for (int i = 0; i < PLATES; i++) {
    plates[i].power = 0.25f * i;
    for (Field &field : plates[i].fields) {
      field = {nullptr, SIDE, SIDE};
      check(cudaMalloc(&field.cells, SIDE * SIDE * sizeof(float)));
    }
  }
  check(cudaMalloc(&on_device, sizeof plates));
  check(cudaMemcpy(on_device, plates, sizeof plates, cudaMemcpyHostToDevice));

  fill<<<dim3(SIDE, PLATES), SIDE>>>(on_device, 20);
  check(cudaGetLastError());
  Conditions conditions{{{256, 256, 20, 0}, {200, 300, 40, 0.1f}}, 2, 1, 0.2f};
  for (int step = 0; step < STEPS; step++) {
    check(diffuse(on_device, PLATES, SIDE, SIDE, step, conditions));
  }

  for (int i = 0; i < PLATES; i++) {
    float centre, *cell = plates[i].fields[STEPS & 1].cells + SIDE / 2 * (SIDE + 1);
    check(cudaMemcpy(&centre, cell, sizeof centre, cudaMemcpyDeviceToHost));
    std::printf("plate %d: %.3f degrees at the centre\n", i, centre);
  }
}
