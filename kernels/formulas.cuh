// The element-wise operations. CUDA's exp, log and tanh are documented to be within 2 ULP.
#pragma once

#include "engines/math.cuh"
#include "engines/sweep.cuh"

RK_FORMULA(Fill, (), (T value), value)
RK_FORMULA(Identity, (T x), (), x)
RK_FORMULA(Affine, (T x), (T scale, T shift), fma(x, scale, shift))
RK_FORMULA(Add, (T a, T b), (T alpha, T beta), fma(a, alpha, (b * beta)))
RK_FORMULA(Mul, (T a, T b), (), (a * b))
RK_FORMULA(Div, (T a, T b), (), a / b)
RK_FORMULA(Greater, (T a, T b), (), a > b ? 1 : 0)
RK_FORMULA(Shrink, (T x), (T amount), fabs(x) < amount ? 0 : (x > 0 ? x - amount : x + amount))
RK_FORMULA(Mask, (T x, T mask), (), mask == 0 ? 0 : x)
RK_FORMULA(Relu, (T x), (), x > 0 ? x : 0)
RK_FORMULA(ReluGrad, (T y, T dy), (), y > 0 ? dy : 0)
RK_FORMULA(SigmoidGrad, (T y, T dy), (), (y * (1 - y) * dy))
RK_FORMULA(TanhGrad, (T y, T dy), (), (1 - y) * (1 + y) * dy)
RK_FORMULA(Exp, (T x), (), exp(x))
RK_FORMULA(Log, (T x), (T lowest), log(x < lowest ? lowest : x))
RK_FORMULA(Pow, (T x), (T exponent), to_the(x, exponent))
RK_FORMULA(Sigmoid, (T x), (), sigmoid(x))
RK_FORMULA(Tanh, (T x), (), tanh(x))
RK_FORMULA(PowOfSize, (T x), (T exponent, T below_zero),
           (to_the(fabs(x), exponent) * (x < 0 ? below_zero : 1)))
RK_FORMULA(ExpWithin, (T x), (T low, T high), exp(x >= low ? lesser(x, high) : low))
RK_FORMULA(ExpThenLinear, (T x), (), x < 0 ? exp(x) : x + 1)
RK_FORMULA(Softplus, (T x), (T linear_from), x >= linear_from ? x : log1p(exp(x)))
RK_FORMULA(AddProduct, (T y, T a, T b), (T alpha, T beta),
           fma((a * alpha), b, beta == 0 ? T(-0.0) : y * beta))
RK_FORMULA(Max, (T a, T b), (), fmax(a, b))
RK_FORMULA(Min, (T a, T b), (), fmin(a, b))
RK_FORMULA(AtLeast, (T x), (T low), x > low ? x : low)
RK_FORMULA(AtMost, (T x), (T high), x < high ? x : high)
RK_FORMULA(Clamp, (T x), (T low, T high), x < low ? low : (x > high ? high : x))
RK_FORMULA(Reciprocal, (T x), (), 1 / x)
RK_FORMULA(Step, (T x), (), x > 0 ? 1 : 0)
RK_FORMULA(Equal, (T a, T b), (), a == b ? 1 : 0)
RK_FORMULA(Replace, (T x), (T from, T to), x == from ? to : x)
RK_FORMULA(AwayFromZero, (T x), (T least), fabs(x) >= least ? x : (x >= 0 ? least : -least))
RK_FORMULA(MulDiv, (T a, T b, T c), (), c == 0 ? a : a * b / c)
RK_FORMULA_AS(RK_FLOAT_KERNEL, SubtractExcess, (T y, T x), (T limit, T scale),
              x < -limit ? y - (x + limit) * scale : (x > limit ? y - (x - limit) * scale : y))

// The one operation of mixed types: a float mask over doubles.
RK_INLINE void float_mask(Size packs, Matrix<double> y, Matrix<double> x, Matrix<float> mask) {
  struct Masked {
    Pack<double> cells;
    Pack<float, 2> flags;
  };
  const auto read = [&](Size row, Size col) {
    return Masked{load(x.row(row), col, y.cols), load<float, 2>(mask.row(row), col, y.cols)};
  };
  sweep<kDepth>(packs, y, read, [&](Size row, Size col, const Masked &in) {
    const auto cell = [&](int k) { return in.flags[k] == 0 ? 0 : in.cells[k]; };
    store(y.row(row), col, y.cols, pack_of<double>(cell));
  });
}

RK_ENTRY(float_mask_f64, kBlock,
         (Size packs, Matrix<double> y, Matrix<double> x, Matrix<float> mask),
         float_mask(packs, y, x, mask))
