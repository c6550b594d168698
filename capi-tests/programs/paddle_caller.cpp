// Calls the seven CpuMatrix methods and prints what they write. It links with either
// MatrixBitCode.cpp. An argument picks one of the cases that only rekern handles.

#include <algorithm>
#include <string>

#include "Matrix.h"
#include "table.h"

using paddle::CpuMatrix;
using paddle::IVector;
using paddle::real;

static void all_methods(int classes, int depth) {
  const int batch = 4, width = 9;
  Table<int> labels(batch, 0, classes);
  Table<real> t(batch * depth, -1, 1), x(batch * width, -1, 1), sums(batch, -1, 1);
  Table<real> bias(classes - 1, -1, 1), weight((classes - 1) * width, -1, 1);
  IVector codes(labels, batch);
  CpuMatrix cells(t, batch, depth), input(x, batch, width), sum(sums, batch, 1);
  CpuMatrix biases(bias, 1, classes - 1), weights(weight, classes - 1, width);

  cells.addByBitCode(classes, codes, biases);
  t.print("=add");
  cells.addByBitCodeBackward(classes, codes, biases);
  bias.print("=add_backward");
  cells.subByBitCode(classes, codes);
  t.print("=sub");
  cells.sumByBitCode(classes, codes, sum, -0.5);
  sums.print("=sum");
  // Each product starts from exact inputs, so that one's rounding does not reach the next.
  const Table<real> first_t(batch * depth, -1, 1), first_x = x;
  std::copy(first_t.begin(), first_t.end(), t.begin());
  cells.mulByBitCode(classes, codes, weights, input);
  t.print("mul");
  std::copy(first_t.begin(), first_t.end(), t.begin());
  cells.mulByBitCodeBackwardError(classes, codes, weights, input);
  x.print("mul_backward_error");
  std::copy(first_x.begin(), first_x.end(), x.begin());
  cells.mulByBitCodeBackwardWeight(classes, codes, weights, input);
  weight.print("mul_backward_weight");
}

int main(int argc, char **argv) {
  if (argc == 1) {
    all_methods(3, 2);
    all_methods(11, 4);
    return 0;
  }
  const std::string mode = argv[1];
  int labels[2] = {1, mode == "bad-label" ? 3 : 2};
  Table<real> t(6, 0, 0);
  IVector codes(labels, 2);
#ifndef NO_STRIDES
  CpuMatrix(t, 2, mode == "bad-shape" ? 3 : 2, 3).subByBitCode(3, codes);
#endif
  t.print("strided");
}
