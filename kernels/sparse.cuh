// Matrices in compressed sparse rows, with a warp for each row.
#pragma once

#include "engines/cells.cuh"

struct Sparse {
  Indices starts, columns;
  Floats values;

  // Calls `body(entry, i, j)` for this thread's entries, with their cells in `dense`.
  template <class Body>
  RK_INLINE void each_entry(Floats dense, bool transposes, Body body) const {
    each_cell(transposes ? dense.cols : dense.rows, kWarp, [&](Size row, Size lane) {
      for (Size entry = starts[row] + lane; entry < starts[row + 1]; entry += kWarp) {
        const Size col = columns.below(transposes ? dense.rows : dense.cols, entry);
        if (col >= 0) body(entry, transposes ? col : row, transposes ? row : col);
      }
    });
  }
};

RK_UNTYPED(to_dense, (Floats y, Sparse x, Size transposes, Update update),
           x.each_entry(y, transposes, [&](Size entry, Size i, Size j) {
             y.set(i, j, update(y.get(i, j), x.values.get(entry)));
           }))

RK_UNTYPED(entry_products, (Floats y, Floats dense, Sparse x, Size transposes),
           x.each_entry(dense, transposes, [&](Size entry, Size i, Size j) {
             y.set(entry, 0, dense.get(i, j) * x.values.get(entry));
           }))

RK_UNTYPED(select_rows, (Sparse y, Sparse x, Indices rows, Size count),
           each_cell(count, kWarp, [&](Size row, Size lane) {
             if (rows.below(kUnbounded, row) < 0) return;
             const Size to = y.starts[row], from = x.starts[rows[row]];
             const Size len = lesser(y.starts[row + 1] - to, x.starts[rows[row] + 1] - from);
             for (Size k = lane; k < len; k += kWarp) {
               y.columns.set(to + k, x.columns[from + k]);
               y.values.set(to + k, 0, x.values.get(from + k));
             }
           }))
