// Expressions of Eigen's tensor module. Each kernel takes its whole evaluator tree by value.
#define EIGEN_USE_GPU
#define EIGEN_DEFAULT_DENSE_INDEX_TYPE int
#include <unsupported/Eigen/CXX11/Tensor>

template <int Rank> using Map = Eigen::TensorMap<Eigen::Tensor<float, Rank>>;
template <int Rank> using Axes = Eigen::array<int, Rank>;

void drive(Eigen::GpuDevice &gpu, Map<3> out, Map<3> a, Map<3> b, Map<2> plane, Map<1> line, Map<0> scalar,
           Eigen::TensorMap<Eigen::Tensor<int, 2>> indices, Axes<3> axes, Axes<3> sizes, Axes<1> axis,
           Eigen::array<bool, 3> flips, Eigen::array<std::pair<int, int>, 3> margins) {
  out.device(gpu) = a * b + a.constant(2);
  out.device(gpu) = (a > b).select(a, b.abs());
  out.device(gpu) = a.broadcast(sizes) + b;
  out.device(gpu) = a.shuffle(axes);
  out.device(gpu) = a.slice(axes, sizes);
  out.slice(axes, sizes).device(gpu) = b;
  out.device(gpu) = a.stride(sizes);
  out.device(gpu) = a.reverse(flips);
  out.device(gpu) = a.pad(margins);
  out.device(gpu) = a.concatenate(b, axis[0]);
  out.device(gpu) = a.cumsum(axis[0]);
  out.device(gpu) = a.convolve(line, axis);
  plane.device(gpu) = a.chip(1, axis[0]);
  plane.device(gpu) = a.sum(axis);
  scalar.device(gpu) = a.maximum();
  indices.device(gpu) = a.argmax(axis[0]);
}
