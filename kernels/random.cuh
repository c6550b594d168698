// TNet's generator: three Tausworthe generators and a linear congruential one, combined by XOR
// (GPU Gems 3, chapter 37). Its stream is a stored format.
#pragma once

#include "engines/sweep.cuh"

RK_INLINE unsigned tausworthe(unsigned z, int left, int right, int up, unsigned keep) {
  return ((z & keep) << up) ^ (((z << left) ^ z) >> right);
}

template <class T>
using States = Array<Pack<unsigned, kLanes<T>>, 4>;

// Advances the state of cell `k`. The rare draw that rounds to 0 or 1 is made again.
template <class T>
RK_INLINE T uniform(States<T> &z, int k) {
  // Slightly less than 2^-32. The stream depends on these very digits.
  constexpr double kWordToUnit = 2.3283064365387e-10;
  for (;;) {
    z[0][k] = tausworthe(z[0][k], 13, 19, 12, ~1U);
    z[1][k] = tausworthe(z[1][k], 2, 25, 4, ~7U);
    z[2][k] = tausworthe(z[2][k], 3, 11, 17, ~15U);
    z[3][k] = z[3][k] * 1664525U + 1013904223U;
    const T draw = T(kWordToUnit * (z[0][k] ^ z[1][k] ^ z[2][k] ^ z[3][k]));
    if (draw > 0 && draw < 1) return draw;
  }
}

template <class T>
RK_INLINE T normal(States<T> &z, int k) {
  const T radius = sqrt(-2 * log(uniform<T>(z, k)));
  return radius * sin(T(2 * M_PI) * uniform<T>(z, k));
}

template <class T, T Draw(States<T> &, int)>
RK_INLINE void draw(Size packs, Matrix<T> y, const Array<Matrix<unsigned>, 4> &state) {
  generate<1>(packs, y, [&](Size row, Size col) {
    States<T> z;
#pragma unroll
    for (int w = 0; w < 4; ++w) z[w] = load<unsigned, kLanes<T>>(state[w].row(row), col, y.cols);
    const Pack<T> draws = pack_of<T>([&](int k) { return Draw(z, k); });
#pragma unroll
    for (int w = 0; w < 4; ++w) store(state[w].row(row), col, y.cols, z[w]);
    return draws;
  });
}

RK_KERNEL(uniform, kBlock, (Size packs, Matrix<T> y, Array<Matrix<unsigned>, 4> state),
          draw<T, uniform<T>>(packs, y, state))
RK_KERNEL(normal, kBlock, (Size packs, Matrix<T> y, Array<Matrix<unsigned>, 4> state),
          draw<T, normal<T>>(packs, y, state))
