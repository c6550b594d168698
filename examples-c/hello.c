#include <rekern/cukernels.h>
#include <rekern/rekern.h>
#include <stdio.h>

int main(void) {
  float x[2][3] = {{1, 2, 3}, {-1, 0, 1}}, y[2][3];

  /* TNet's symbol, as TNet calls it. These are host pointers, so it runs on the CPU. */
  dim3 grid = {1, 1, 1}, block = {16, 16, 1};
  MatrixDim shape = {2, 3, 3};
  cudaF_sigmoid(grid, block, *y, *x, shape);
  printf("sigmoid %.4f %.4f %.4f\n", y[0][0], y[0][1], y[0][2]);

  /* The native API on the same core. */
  if (rk_softmax(rk_f32(*y, 2, 3), rk_f32(*x, 2, 3)) != RK_OK) {
    fprintf(stderr, "%s\n", rk_last_error());
    return 1;
  }
  printf("softmax %.4f %.4f %.4f\n", y[0][0], y[0][1], y[0][2]);
  return 0;
}
