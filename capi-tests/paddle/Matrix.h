// A test double for Paddle's Matrix.h, with only members that the real one has.
#pragma once

#include <cstddef>

namespace paddle {

#ifdef PADDLE_TYPE_DOUBLE
typedef double real;
#else
typedef float real;
#endif

struct IVector {
  IVector(int *labels, size_t count) : labels_(labels), count_(count) {}
  const int *getData() const { return labels_; }
  size_t getSize() const { return count_; }
  bool useGpu() const { return false; }

 private:
  int *labels_;
  size_t count_;
};

struct Matrix {
  Matrix(real *cells, size_t rows, size_t cols, size_t stride = 0)
      : cells_(cells), shape_{rows, cols, stride ? stride : cols} {}
  const real *getData() const { return cells_; }
  size_t getHeight() const { return shape_[0]; }
  size_t getWidth() const { return shape_[1]; }
  size_t getStride() const { return shape_[2]; }
  bool useGpu() const { return false; }

 private:
  real *cells_;
  size_t shape_[3];
};

struct CpuMatrix : Matrix {
  using Matrix::Matrix;
  void addByBitCode(size_t numClasses, const IVector &codes, const Matrix &vec);
  void addByBitCodeBackward(size_t numClasses, const IVector &codes, Matrix &vec);
  void mulByBitCode(size_t numClasses, const IVector &codes, const Matrix &weight,
                    const Matrix &input);
  void mulByBitCodeBackwardWeight(size_t numClasses, const IVector &codes, Matrix &weight,
                                  const Matrix &input);
  void mulByBitCodeBackwardError(size_t numClasses, const IVector &codes, const Matrix &weight,
                                 Matrix &input);
  void sumByBitCode(size_t numClasses, IVector &codes, Matrix &sum, real scaleSum);
  void subByBitCode(size_t numClasses, IVector &codes);
};

}  // namespace paddle
