#include "plate.cuh"

static __device__ float heating(const Conditions &conditions, int x, int y) {
  float power = 0;
  for (int i = 0; i < conditions.heater_count; i++) {
    const Heater &heater = conditions.heaters[i];
    int dx = x - heater.x, dy = y - heater.y;
    if (dx * dx + dy * dy <= heater.radius * heater.radius) power += heater.power;
  }
  return power;
}

__global__ void diffuse_cell(const Plate *plates, int step, Conditions conditions) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const Plate &plate = plates[blockIdx.z];
  Field from = plate.fields[step & 1], to = plate.fields[~step & 1];
  if (x >= from.width || y >= from.height) return;
  conditions.heaters[0].power = plate.power;

  float here = from.at(x, y);
  float around = from.at(x - 1, y) + from.at(x + 1, y) + from.at(x, y - 1) + from.at(x, y + 1);
  float rate = conditions.diffusivity * (around - 4 * here) + heating(conditions, x, y);
  to.at(x, y) = here + conditions.seconds * rate;
}

cudaError_t diffuse(const Plate *plates, int count, int width, int height, int step,
                    const Conditions &conditions) {
  dim3 block(32, 8), grid((width + 31) / 32, (height + 7) / 8, count);
  diffuse_cell<<<grid, block>>>(plates, step, conditions);
  return cudaGetLastError();
}
