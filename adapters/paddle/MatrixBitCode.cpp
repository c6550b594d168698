// Replaces paddle/math/MatrixBitCode.cpp: CpuMatrix's bit-code methods, computed by rekern.
// SPDX-License-Identifier: MIT OR Apache-2.0

#include <rekern/rekern.h>

#include "Matrix.h"
#include "paddle/utils/Logging.h"

namespace paddle {
namespace {

rk_matrix view(const Matrix &matrix) {
  CHECK(!matrix.useGpu());
  const uint32_t dtype = sizeof(real) == sizeof(double) ? RK_F64 : RK_F32;
  return rk_strided(rk_typed(matrix.getData(), matrix.getHeight(), matrix.getWidth(), dtype),
                    matrix.getStride());
}

rk_matrix view(const IVector &labels) {
  CHECK(!labels.useGpu());
  return rk_i32(labels.getData(), labels.getSize(), 1);
}

// Paddle's callers rely on a failed check ending the program.
void require(rk_status status) { CHECK(status == RK_OK) << rk_last_error(); }

}  // namespace

void CpuMatrix::addByBitCode(size_t numClasses, const IVector &codes, const Matrix &vec) {
  require(rk_bitcode_add(view(*this), numClasses, view(codes), view(vec)));
}

void CpuMatrix::addByBitCodeBackward(size_t numClasses, const IVector &codes, Matrix &vec) {
  require(rk_bitcode_add_grad(view(vec), numClasses, view(codes), view(*this)));
}

void CpuMatrix::mulByBitCode(size_t numClasses, const IVector &codes, const Matrix &weight,
                             const Matrix &input) {
  require(rk_bitcode_mul(view(*this), numClasses, view(codes), view(weight), view(input)));
}

void CpuMatrix::mulByBitCodeBackwardWeight(size_t numClasses, const IVector &codes, Matrix &weight,
                                           const Matrix &input) {
  require(
      rk_bitcode_mul_grad_weight(view(weight), numClasses, view(codes), view(*this), view(input)));
}

void CpuMatrix::mulByBitCodeBackwardError(size_t numClasses, const IVector &codes,
                                          const Matrix &weight, Matrix &input) {
  require(
      rk_bitcode_mul_grad_input(view(input), numClasses, view(codes), view(*this), view(weight)));
}

void CpuMatrix::sumByBitCode(size_t numClasses, IVector &codes, Matrix &sum, real scaleSum) {
  require(rk_bitcode_sum(view(sum), numClasses, view(codes), view(*this), scaleSum));
}

void CpuMatrix::subByBitCode(size_t numClasses, IVector &codes) {
  require(rk_bitcode_sub(view(*this), numClasses, view(codes)));
}

}  // namespace paddle
