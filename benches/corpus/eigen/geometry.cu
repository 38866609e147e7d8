// Eigen's fixed-size matrices inside kernels: expression objects that point at their operands.
#include <Eigen/Geometry>

using namespace Eigen;
using Matrix6 = Matrix<float, 6, 6>;
using Vector6 = Matrix<float, 6, 1>;

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void skin(const Matrix4f *bones, const int *bone_of, Vector4f *points) {
  points[thread_index()] = bones[bone_of[thread_index()]] * points[thread_index()];
}

__global__ void green_strain(const Matrix3d *rest, const Matrix3d *now, Matrix3d *strain) {
  Matrix3d gradient = now[thread_index()] * rest[thread_index()].inverse();
  strain[thread_index()] = (gradient.transpose() * gradient - Matrix3d::Identity()) / 2;
}

__global__ void predict_covariance(Matrix6 motion, Matrix6 *covariances) {
  Matrix6 moved = motion.lazyProduct(covariances[thread_index()]);
  covariances[thread_index()] = moved.lazyProduct(motion.transpose());
}

__global__ void strongest_column(const Matrix6 *matrices, Vector6 *out) {
  Matrix6 matrix = matrices[thread_index()];
  int column;
  matrix.colwise().squaredNorm().maxCoeff(&column);
  out[thread_index()] = matrix.col(column);
}

__global__ void spin(Quaternionf turn, Quaternionf *orientations, Matrix3f *frames) {
  Quaternionf next = (turn * orientations[thread_index()]).normalized();
  orientations[thread_index()] = next;
  frames[thread_index()] = next.toRotationMatrix();
}
