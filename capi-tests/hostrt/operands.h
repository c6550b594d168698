// Operands of small integers. Every order of summation gives the same result, so whole buffers
// compare exactly, gaps included.
#ifndef REKERN_HOSTRT_OPERANDS_H
#define REKERN_HOSTRT_OPERANDS_H

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <vector>

// Cell (i, j) is `down` and `across` cells from its neighbours. It is aligned only to one cell.
template <class T>
struct Operand {
  Operand(int rows, int cols, int down, int across)
      : down(down),
        across(across),
        origin(down < 0 ? 1 - std::max(rows - 1, 0) * down : 1),
        cells(2 + rows * std::abs(down) + cols * across) {
    for (size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<T>(lrand48() % 9 - 4);
  }
  T *data() { return &cells[1]; }
  T &operator()(int i, int j = 0) { return cells[origin + i * down + j * across]; }
  T &operator()(bool transposed, int i, int j) {
    return transposed ? (*this)(j, i) : (*this)(i, j);
  }

  int down, across, origin;
  std::vector<T> cells;
};

template <class T>
Operand<T> Matrix(int rows, int cols) {
  return Operand<T>(rows, cols, 1, std::max(rows, 1) + static_cast<int>(lrand48() % 2 * 3));
}

template <class T>
Operand<T> Vector(int len, int increment) {
  return Operand<T>(len, 1, increment, 0);
}

// Applies beta to a cell of the expected output. With 0, the real output's cell must not be read.
template <class T>
void Scale(T &expected, T &actual, T beta) {
  expected *= beta;
  if (beta == 0) actual = std::numeric_limits<T>::quiet_NaN();
}

#endif
