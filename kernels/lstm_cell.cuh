// One step of an LSTM with peepholes. `src/cpu/kernels/lstm_cell.rs` has the layouts.
#pragma once

#include "columns.cuh"
#include "engines/cells.cuh"
#include "engines/math.cuh"

// One unit in one row, going forward.
template <class T>
struct Unit {
  RK_INLINE Unit(Matrix<T> x, Matrix<T> peepholes, Size i, Size j) {
    const Size len = peepholes.cols;
    const T *row = x.row(i);
#pragma unroll
    for (int gate = 0; gate < 3; ++gate) {
      peeps[gate] = peepholes.row(gate)[j];
      kept[gate] = x.cols > 5 * len ? row[5 * len + gate] : 1;
    }
    before = row[4 * len + j];
    input = sigmoid(fma(peeps[0], before, row[j]));
    forget = sigmoid(fma(peeps[1], before, row[len + j]));
    candidate = tanh(row[2 * len + j]);
    cell = fma(forget * kept[1], before, input * kept[0] * candidate);
    output = sigmoid(fma(peeps[2], cell, row[3 * len + j]));
    squashed = tanh(cell);
  }

  T peeps[3], kept[3], before, input, forget, candidate, cell, output, squashed;
};

template <class T>
RK_INLINE void lstm_cell(Matrix<T> y, Matrix<T> x, Matrix<T> peepholes) {
  each_cell(y.rows, peepholes.cols, [&](Size i, Size j) {
    const Unit<T> unit(x, peepholes, i, j);
    y.row(i)[j] = unit.cell;
    y.row(i)[peepholes.cols + j] = unit.output * unit.kept[2] * unit.squashed;
  });
}

template <class T>
struct Backward {
  Matrix<T> peepholes, dx, d_peepholes, repaired;
  Matrix<double> value_sums, slope_sums;
  Matrix<T> x, dy, settings;
  Matrix<double> slopes_so_far;
  double count;
};

// The peepholes' three gradients, then the five values, then their slopes.
template <class T>
using Terms = Array<T, 13>;

// Stores the gradient of one unit's input in one row.
template <class T>
RK_INLINE Terms<T> unit_grad(const Backward<T> &call, Array<T, 5> pushes, Size i, Size j) {
  const Unit<T> u(call.x, call.peepholes, i, j);
  const Size len = call.peepholes.cols;
  const T slopes[] = {u.input * (1 - u.input), u.forget * (1 - u.forget),
                      (1 - u.candidate) * (1 + u.candidate), u.output * (1 - u.output),
                      (1 - u.squashed) * (1 + u.squashed)};
  const T d_hidden = call.dy.row(i)[len + j] * u.kept[2];
  const T d_output = slopes[3] * u.squashed * d_hidden - (2 * u.output - 1) * pushes[3];
  const T d_cell = call.dy.row(i)[j] + slopes[4] * u.output * d_hidden + d_output * u.peeps[2] -
                   u.squashed * pushes[4];
  const T d_kept = d_cell * u.kept[1], d_added = d_cell * u.kept[0];
  const T d_forget = slopes[1] * u.before * d_kept - (2 * u.forget - 1) * pushes[1];
  const T d_input = slopes[0] * u.candidate * d_added - (2 * u.input - 1) * pushes[0];
  if (call.dx.data) {
    T *dx = call.dx.row(i) + j;
    dx[0] = d_input;
    dx[len] = d_forget;
    dx[2 * len] = slopes[2] * u.input * d_added - u.candidate * pushes[2];
    dx[3 * len] = d_output;
    dx[4 * len] = u.forget * d_kept + d_input * u.peeps[0] + d_forget * u.peeps[1];
  }
  return {{d_input * u.before, d_forget * u.before, d_output * u.cell, u.input, u.forget,
           u.candidate, u.output, u.squashed, slopes[0], slopes[1], slopes[2], slopes[3],
           slopes[4]}};
}

// A block takes some units down all rows.
template <class T>
RK_INLINE void lstm_cell_grad(const Backward<T> &call) {
  const Size j = Size(blockIdx.x) * blockDim.x + threadIdx.x;
  const bool is_real = j < call.peepholes.cols;
  const auto is_weak = [&](int k) {
    return call.slopes_so_far.row(k)[j] < call.settings.data[k] * call.count;
  };
  const auto add = [](Terms<T> sums, const Terms<T> &terms) {
#pragma unroll
    for (int k = 0; k < 13; ++k) sums[k] += terms[k];
    return sums;
  };
  Array<T, 5> pushes;
#pragma unroll
  for (int k = 0; k < 5; ++k) pushes[k] = is_real && is_weak(k) ? call.settings.data[5 + k] : 0;
  Terms<T> sums{};
#pragma unroll 1
  for (Size i = threadIdx.y; is_real && i < call.x.rows; i += blockDim.y)
    sums = add(sums, unit_grad(call, pushes, i, j));
  if (!call.d_peepholes.data) return;
  sums = join_down(sums, add);
  if (!is_real || threadIdx.y > 0) return;
#pragma unroll
  for (int k = 0; k < 5; ++k) {
    if (k < 3) call.d_peepholes.row(k)[j] = sums[k];
    call.repaired.row(k)[j] = is_weak(k) ? T(call.x.rows) : 0;
    call.value_sums.row(k)[j] += sums[3 + k];
    call.slope_sums.row(k)[j] += sums[8 + k];
  }
}

RK_KERNEL(lstm_cell, kBlock, (Matrix<T> y, Matrix<T> x, Matrix<T> peepholes),
          lstm_cell(y, x, peepholes))
RK_KERNEL(lstm_cell_grad, kBlockWithoutSpills, (Backward<T> call), lstm_cell_grad(call))
