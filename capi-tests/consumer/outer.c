/* An outer product through a BLAS name. */

#include <stdio.h>

void sger_(const int *m, const int *n, const float *alpha, const float *x, const int *incx,
           const float *y, const int *incy, float *a, const int *lda);

int main(void) {
  const int one = 1, two = 2;
  const float alpha = 1, x[] = {3, 4}, y[] = {1, 2};
  float a[4] = {0};
  sger_(&two, &two, &alpha, x, &one, y, &one, a, &two);
  printf("%g %g %g %g\n", a[0], a[1], a[2], a[3]);
  return 0;
}
