// Many small calls in a row, through a library or with the same mathematics inlined.

#include <rekern/cukernels.h>
#include <rekern/rekern.h>

#include <Eigen/Core>
#include <algorithm>

namespace {

constexpr int kCells = 16;
using Cells = Eigen::Array<float, kCells, 1>;

template <typename Body>
void repeat(size_t calls, Body body) {
  for (size_t call = 0; call < calls; call++) {
    body();
    asm volatile("" ::: "memory");
  }
}

// A function that calls any library's symbol of this signature many times.
template <typename... Arguments>
constexpr auto repeater(void (*)(Arguments...)) {
  return +[](size_t calls, void (*symbol)(Arguments...), Arguments... arguments) {
    repeat(calls, [=] { symbol(arguments...); });
  };
}

}  // namespace

extern "C" {

auto repeat_sigmoid = repeater(cudaF_sigmoid);
auto repeat_diff_sigmoid = repeater(cudaF_diff_sigmoid);
auto repeat_softmax = repeater(cudaF_softmax);
auto repeat_add_scaled_row = repeater(cudaF_add_scaled_row);
auto repeat_randomize = repeater(cudaF_randomize);
auto repeat_check_class = repeater(cudaF_check_class);
auto repeat_add_col_sum = repeater(cudaF_add_col_sum);

void native_mul(size_t calls, float *y, const float *a, const float *b) {
  const rk_matrix ys = rk_f32(y, 1, kCells), as = rk_f32(a, 1, kCells), bs = rk_f32(b, 1, kCells);
  repeat(calls, [&] { rk_mul(ys, as, bs); });
}

void legacy_mul(size_t calls, float *y, const float *a, const float *) {
  repeat(calls, [=] {
    cudaF_mul_elem(dim3(1, 1), dim3(16, 16), y, a, MatrixDim{1, kCells, kCells});
  });
}

void inlined_mul(size_t calls, float *y, const float *a, const float *b) {
  repeat(calls, [=] {
#pragma omp simd
    for (int cell = 0; cell < kCells; cell++) y[cell] = a[cell] * b[cell];
  });
}

void native_dot(size_t calls, float *y, const float *a, const float *b) {
  const rk_matrix ys = rk_f32(y, 1, 1), as = rk_f32(a, 1, kCells), bs = rk_f32(b, 1, kCells);
  repeat(calls, [&] { rk_row_dot(ys, as, bs); });
}

void inlined_dot(size_t calls, float *y, const float *a, const float *b) {
  repeat(calls, [=] { *y = (Cells::Map(a) * Cells::Map(b)).sum(); });
}

void native_softmax(size_t calls, float *y, const float *a, const float *) {
  const rk_matrix ys = rk_f32(y, 1, kCells), as = rk_f32(a, 1, kCells);
  repeat(calls, [&] { rk_softmax(ys, as); });
}

void inlined_softmax(size_t calls, float *y, const float *a, const float *) {
  repeat(calls, [=] {
    const Cells cells = Cells::Map(a), powers = (cells - cells.maxCoeff()).exp();
    Cells::Map(y) = powers * (1 / powers.sum());
  });
}

void native_argmax(size_t calls, float *y, const float *a, const float *) {
  int32_t col = 0;
  const rk_matrix index = rk_i32(&col, 1, 1), as = rk_f32(a, 1, kCells), no_mask = rk_none();
  repeat(calls, [&] { rk_argmax(index, as, no_mask); });
  *y = static_cast<float>(col);
}

void inlined_argmax(size_t calls, float *y, const float *a, const float *) {
  repeat(calls, [=] { *y = static_cast<float>(std::max_element(a, a + kCells) - a); });
}

void native_gather(size_t calls, float *y, const float *a, const float *) {
  const int32_t row = 0;
  const rk_matrix ys = rk_f32(y, 1, kCells), as = rk_f32(a, 1, kCells), rows = rk_i32(&row, 1, 1);
  repeat(calls, [&] { rk_gather_rows(ys, as, rows); });
}

void inlined_gather(size_t calls, float *y, const float *a, const float *) {
  repeat(calls, [=] { Cells::Map(y) = Cells::Map(a); });
}

// A chain of additions that take one cycle each, which turns seconds into cycles.
void one_cycle_each(size_t count) {
  size_t chain = count, term = 1;
#pragma GCC unroll 16
  for (size_t step = 0; step < count; step++) {
    // The term is hidden too, or the compiler would fold the loop's counter into a slower addition.
    asm volatile("" : "+r"(chain), "+r"(term));
    chain += term;
  }
}
}
