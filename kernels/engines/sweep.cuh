// The engine for work on each cell of an output. `src/cuda/plans/sweep.rs` plans it.
//
// The packs of all rows are numbered in one sequence, so tall, wide and padded matrices fill the
// chip alike.
#pragma once

#include <utility>

#include "pack.cuh"

// Packs that a thread reads before it writes any, to keep several loads in flight.
constexpr int kDepth = 4;

// Calls `write(row, col, read(row, col))` for each pack of `y`, whose rows have `packs` each. The
// first `col` of a row may be negative, and the last may be past its end.
template <int Depth, class T, class Read, class Write>
RK_INLINE void sweep(Size packs, Matrix<T> y, Read read, Write write) {
  const Size first = Size(blockIdx.x) * blockDim.x * Depth + threadIdx.x;
  const unsigned wraps = packs > blockDim.x ? 0 : blockDim.x / unsigned(packs);
  const Size step = blockDim.x - wraps * packs;
  Size row = first / packs, pack = first - row * packs;
  Size rows[Depth], cols[Depth];
  decltype(read(row, row)) values[Depth];
#pragma unroll
  for (int k = 0; k < Depth; ++k) {
    rows[k] = row;
    cols[k] = pack * kLanes<T> - misalignment(y.row(row));
    if (row < y.rows) values[k] = read(row, cols[k]);
    row += wraps;
    pack += step;
    if (pack >= packs) {
      pack -= packs;
      ++row;
    }
  }
#pragma unroll
  for (int k = 0; k < Depth; ++k) {
    if (rows[k] < y.rows) write(rows[k], cols[k], values[k]);
  }
}

// Overwrites each pack of `y` with `pack(row, col)`.
template <int Depth = kDepth, class T, class Source>
RK_INLINE void generate(Size packs, Matrix<T> y, Source pack) {
  sweep<Depth>(packs, y, pack,
               [&](Size row, Size col, Pack<T> cells) { store(y.row(row), col, y.cols, cells); });
}

// An input with one column repeats it, and one with stride 0 repeats its row.
template <class T>
struct Operands {
  Matrix<T> y, inputs[3];
  double scalars[3];
};

template <class T, class Formula, size_t... Input, size_t... Scalar>
RK_INLINE void map(Size packs, const Operands<T> &operands, Formula with_scalars,
                   std::index_sequence<Input...>, std::index_sequence<Scalar...>) {
  using Packs = Array<Pack<T>, sizeof...(Input) + 1>;
  const auto formula = with_scalars(T(operands.scalars[Scalar])...);
  const Matrix<T> y = operands.y;
  const auto read = [&](Size row, Size col) {
    [[maybe_unused]] const auto from = [&](Matrix<T> x) {
      return x.cols == 1 ? splat(*x.row(row)) : load(x.row(row), col, y.cols);
    };
    return Packs{{from(operands.inputs[Input])...}};
  };
  sweep<kDepth>(packs, y, read, [&](Size row, Size col, [[maybe_unused]] const Packs &x) {
    const auto cell = [&]([[maybe_unused]] int k) { return formula(x[Input][k]...); };
    store(y.row(row), col, y.cols, pack_of<T>(cell));
  });
}

template <class Function>
struct Positions;

template <class... Parameter>
struct Positions<void(Parameter...)> : std::index_sequence_for<Parameter...> {};

// Declares the kernel for the formula of the same name in `src/cpu/kernels/formulas.rs`.
// NOLINTBEGIN(bugprone-macro-parentheses): `cells` and `scalars` bring their own.
#define RK_FORMULA(...) RK_FORMULA_AS(RK_KERNEL, __VA_ARGS__)
#define RK_FORMULA_AS(declare, name, cells, scalars, ...)                                     \
  declare(name, kBlock, (Size packs, Operands<T> operands),                                   \
          map(                                                                                \
              packs, operands, [] scalars { return [=] cells -> T { return __VA_ARGS__; }; }, \
              Positions<void cells>(), Positions<void scalars>()))
// NOLINTEND(bugprone-macro-parentheses)
