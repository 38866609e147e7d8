// Heat spreading through rectangular plates, with one thread for each cell.
#pragma once

// A temperature for each cell, row after row, in device memory.
struct Field {
  float *cells;
  int width, height;

  // The edges are insulated, so a cell beyond one is as warm as its neighbour.
  __device__ float &at(int x, int y) const {
    return cells[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
  }
};

// A step reads one field and writes the other.
struct Plate {
  Field fields[2];
  // Of the first heater, which is set for each plate.
  float power;
};

struct Heater {
  int x, y, radius;
  float power;
};

struct Conditions {
  Heater heaters[16];
  int heater_count;
  float diffusivity, seconds;
};

// Advances `count` plates of one size by a step. Returns the launch's status.
cudaError_t diffuse(const Plate *plates, int count, int width, int height, int step,
                    const Conditions &conditions);
