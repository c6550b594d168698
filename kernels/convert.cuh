// Copies from one element type to another, and in batches.
#pragma once

#include "engines/cells.cuh"

using Byte = unsigned char;

// A matrix of any element type.
struct Numbers {
  void *data;
  Size rows, cols, stride;
  enum : Size { kF32, kF64, kI32, kI64 } dtype;

  // A single row or column is repeated.
  template <class T>
  RK_INLINE T &at(Size i, Size j) const {
    return static_cast<T *>(data)[(rows == 1 ? 0 : i) * stride + (cols == 1 ? 0 : j)];
  }

  RK_INLINE Size integer(Size i, Size j) const {
    return dtype == kI32 ? at<int>(i, j) : at<Size>(i, j);
  }

  template <class T>
  RK_INLINE void set(Size i, Size j, T value, Size whole) const {
    if (dtype == kF32) at<float>(i, j) = static_cast<float>(value);
    if (dtype == kF64) at<double>(i, j) = static_cast<double>(value);
    if (dtype == kI32)
      at<int>(i, j) = int(lesser<Size>(greater(whole, -kUnbounded), kUnbounded - 1));
    if (dtype == kI64) at<Size>(i, j) = whole;
  }
};

RK_INLINE Size towards_zero(double x) {
  constexpr Size kMost = ~0ULL >> 1;
  return x != x ? 0 : x >= 0x1p63 ? kMost : static_cast<Size>(greater(x, -0x1p63));
}

RK_UNTYPED(cast, (Numbers y, Numbers x), each_cell(y.rows, y.cols, [&](Size i, Size j) {
             if (x.dtype >= Numbers::kI32) return y.set(i, j, x.integer(i, j), x.integer(i, j));
             const double value = x.dtype == Numbers::kF32 ? x.at<float>(i, j) : x.at<double>(i, j);
             y.set(i, j, value, towards_zero(value));
           }))

RK_UNTYPED(cast_transposed, (Floats y, Floats x),
           y.fill([&](Size i, Size j) { return x.get(j, i); }))

// One of a batch, which all travel as the launch's parameters. Its widths and strides are in words.
struct Copy {
  unsigned *to;
  const unsigned *from;
  unsigned rows, width, to_stride, from_stride;
};

using Copies = Array<Copy, 128>;

RK_INLINE void copy_band(const Copy copy) {
  for (Size row = blockIdx.y * blockDim.y + threadIdx.y; row < copy.rows;
       row += Size(gridDim.y) * blockDim.y) {
    for (Size col = threadIdx.x; col < copy.width; col += blockDim.x) {
      copy.to[row * copy.to_stride + col] = copy.from[row * copy.from_stride + col];
    }
  }
}

RK_UNTYPED(copy_batch, (const Copies copies), copy_band(copies[static_cast<int>(blockIdx.x)]))

RK_UNTYPED(ramp, (Numbers y, Size keep, Size start, Size step),
           each_cell(y.rows, y.cols, [&](Size i, Size j) {
             const Size value = (keep ? keep * y.integer(i, j) : 0) + start + step * j;
             y.set(i, j, value, y.dtype == Numbers::kI32 ? static_cast<int>(value) : value);
           }))

RK_UNTYPED(signs, (Matrix<Byte> y, Matrix<float> x),
           each_cell(x.rows, x.cols, [&](Size i, Size j) { y.row(i)[j] = x.row(i)[j] > 0; }))

RK_UNTYPED(quantize, (Matrix<Byte> y, Matrix<float> x, double scale, Size low, Size high),
           each_cell(x.rows, x.cols, [&](Size i, Size j) {
             const Size whole = __float2int_rn(x.row(i)[j] * static_cast<float>(scale));
             const Size kept = lesser(greater(whole, low), high), bytes = y.cols > x.cols ? 2 : 1;
             for (Size k = 0; k < bytes; ++k)
               y.row(i)[bytes * j + k] = static_cast<Byte>(kept >> 8 * k);
           }))

// `low` is the least value of the type. Flipping the sign bit gives the distance from it.
RK_UNTYPED(dequantize, (Matrix<float> y, Matrix<Byte> x, double scale, Size low),
           each_cell(y.rows, y.cols, [&](Size i, Size j) {
             const Byte *row = x.row(i);
             const Size bits = x.cols > y.cols ? row[2 * j] | row[2 * j + 1] << 8 : row[j];
             y.row(i)[j] = static_cast<float>((bits ^ -low) + low) * static_cast<float>(scale);
           }))
