/* Calls the six symbols that TNet has too. Those would miss the strides, and read the zeros. */

#include <rekern/kaldi.h>
#include <stdio.h>

#define SHOW(Real, letter)                                       \
  {                                                              \
    const Real x[] = {1, 1, 0, 0, 0, 2, 3};                      \
    Real y[4] = {0}, dx[4] = {0}, p[4] = {0};                    \
    cuda##letter##_sigmoid(grid, block, y, x, d, 5);             \
    cuda##letter##_diff_sigmoid(grid, block, dx, x, y, d, 5, 2); \
    cuda##letter##_softmax_reduce(2, 256, p, x, d, 5);           \
    printf("%.3f %.3f %.3f\n", y[3], dx[3], p[3]);               \
  }

int main(void) {
  const dim3 grid = {1, 1, 1}, block = {16, 16, 1};
  const MatrixDim d = {2, 2, 2};
  SHOW(float, F)
  SHOW(double, D)
  return 0;
}
