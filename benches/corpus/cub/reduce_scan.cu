// CUB's device-wide reductions, scans and selections.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

struct Within {
  double low, high;
  __host__ __device__ bool operator()(double x) const { return low <= x && x < high; }
};

void drive(void *scratch, size_t &bytes, int n, float *f, double *d, int *keys, int *counts) {
  cub::DeviceReduce::Sum(scratch, bytes, f, f + n, n);
  cub::DeviceReduce::Max(scratch, bytes, keys, counts, n);
  cub::DeviceSegmentedReduce::Sum(scratch, bytes, d, d + n, n, counts, counts + 1);
  cub::DeviceScan::ExclusiveSum(scratch, bytes, keys, counts, n);
  cub::DeviceSelect::If(scratch, bytes, d, d + n, counts, n, Within{0, 1});
  cub::DeviceRunLengthEncode::Encode(scratch, bytes, d, d + n, counts, counts + n, n);
}
