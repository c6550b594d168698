// Calls a BLAS from C, since a call from Python takes longer than a small product.

#include <cstddef>
#include <cstdint>

namespace {

enum { kRowMajor = 101, kNoTrans = 111 };

enum Routine : size_t { kGemm, kGemv, kGer, kOneDnn };

// c += op(a) * op(b) on packed matrices, `calls` times, with each of the copies of b in turn.
struct Products {
  size_t trans_a, trans_b, m, n, k, calls, copies, copy_cells;
};

template <typename T>
void call(Routine routine, void *symbol, const Products &p, const T *a, const T *b, T *c) {
  const int m = static_cast<int>(p.m), n = static_cast<int>(p.n), k = static_cast<int>(p.k);
  const int lda = p.trans_a ? m : k, ldb = p.trans_b ? k : n, rows_b = p.trans_b ? n : k;
  const auto flag = [](bool trans) { return kNoTrans + trans; };
  const auto with = [symbol](auto... arguments) {
    reinterpret_cast<void (*)(decltype(arguments)...)>(symbol)(arguments...);
  };
  const T one = 1;
  switch (routine) {
    case kGemm:
      return with(kRowMajor, flag(p.trans_a), flag(p.trans_b), m, n, k, one, a, lda, b, ldb, one, c,
                  n);
    case kGemv:
      return with(kRowMajor, flag(!p.trans_b), rows_b, ldb, one, b, ldb, a, 1, one, c, 1);
    case kGer:
      return with(kRowMajor, m, n, one, a, 1, b, 1, c, n);
    case kOneDnn:
      return with("NT"[p.trans_a], "NT"[p.trans_b], p.m, p.n, p.k, one, a, int64_t{lda}, b,
                  int64_t{ldb}, one, c, p.n);
  }
}

template <typename T>
void repeat(Routine routine, void *symbol, const Products &p, const T *a, const T *b, T *c) {
  for (size_t done = 0, copy = 0; done < p.calls; done++) {
    call(routine, symbol, p, a, b + copy * p.copy_cells, c);
    if (++copy == p.copies) copy = 0;
  }
}

}  // namespace

extern "C" {

void float32(Routine routine, void *symbol, const Products *p, float *a, float *b, float *c) {
  repeat(routine, symbol, *p, a, b, c);
}

void float64(Routine routine, void *symbol, const Products *p, double *a, double *b, double *c) {
  repeat(routine, symbol, *p, a, b, c);
}
}
