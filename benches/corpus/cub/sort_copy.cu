// CUB's device-wide sorting, histogram, difference and batched copy.
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_radix_sort.cuh>

void drive(void *scratch, size_t &bytes, int n, unsigned short *keys, float *samples, int *bins,
           void **from, void **to, unsigned *sizes) {
  cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, keys + n, n);
  cub::DeviceHistogram::HistogramEven(scratch, bytes, samples, bins, 65, 0.f, 1.f, n);
  cub::DeviceAdjacentDifference::SubtractLeft(scratch, bytes, samples, n);
  cub::DeviceMemcpy::Batched(scratch, bytes, from, to, sizes, n);
}
