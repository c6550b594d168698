// cuSPARSE against dense matrices.

#include <cusparse.h>

#include "check.h"
#include "operands.h"

namespace {

cusparseHandle_t handle;

#define OK(call) CHECK((call) == CUSPARSE_STATUS_SUCCESS)

// The cells of a matrix, or of its transpose, that are above 1. Each array has one more at its end.
template <class T, class Index>
struct Csr {
  Csr(Operand<T> &dense, bool transposed, int rows, int cols, int base) : starts(1, base) {
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < cols; ++j) {
        if (dense(transposed, i, j) <= 1) continue;
        columns.push_back(j + base), values.push_back(dense(transposed, i, j));
      }
      starts.push_back(static_cast<Index>(values.size()) + base);
    }
    entries = static_cast<int>(values.size());
    columns.push_back(-1), values.push_back(-1);
  }

  std::vector<Index> starts, columns;
  std::vector<T> values;
  int entries;
};

template <class T>
cudaDataType Type() {
  return sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
}

cusparseIndexBase_t Base(int base) {
  return base ? CUSPARSE_INDEX_BASE_ONE : CUSPARSE_INDEX_BASE_ZERO;
}

cusparseOperation_t Op(bool transposes) {
  return transposes ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE;
}

// A row-major matrix is the transpose of what is stored.
template <class T>
cusparseDnMatDescr_t Describe(Operand<T> &stored, int rows, int cols, bool by_rows) {
  cusparseDnMatDescr_t described;
  OK(cusparseCreateDnMat(&described, rows, cols, stored.across, stored.data(), Type<T>(),
                         by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
  return described;
}

template <class T, class Index>
void TestProduct(int m, int n, int k, int choices) {
  const bool ta = choices & 1, tb = choices & 2, b_by_rows = choices & 4, c_by_rows = choices & 8;
  const int base = choices >> 4 & 1;
  const T alpha = 2, beta = choices & 32 ? 0 : -3;
  Operand<T> a = Matrix<T>(m, k), b = tb != b_by_rows ? Matrix<T>(n, k) : Matrix<T>(k, n);
  Operand<T> c = c_by_rows ? Matrix<T>(n, m) : Matrix<T>(m, n), expected = c;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      T &cell = expected(c_by_rows, i, j);
      Scale(cell, c(c_by_rows, i, j), beta);
      for (int p = 0; p < k; ++p)
        cell += a(i, p) > 1 ? alpha * a(i, p) * b(tb != b_by_rows, p, j) : 0;
    }
  }
  Csr<T, Index> csr(a, ta, ta ? k : m, ta ? m : k, base);
  const cusparseIndexType_t index = sizeof(Index) == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
  cusparseSpMatDescr_t mat_a;
  OK(cusparseCreateCsr(&mat_a, ta ? k : m, ta ? m : k, csr.entries, &csr.starts[0], &csr.columns[0],
                       &csr.values[0], index, index, Base(base), Type<T>()));
  cusparseDnMatDescr_t mat_b = Describe(b, tb ? n : k, tb ? k : n, b_by_rows),
                       mat_c = Describe(c, m, n, c_by_rows);
  size_t room = 1;
  OK(cusparseSpMM_bufferSize(handle, Op(ta), Op(tb), &alpha, mat_a, mat_b, &beta, mat_c, Type<T>(),
                             CUSPARSE_SPMM_CSR_ALG2, &room));
  OK(cusparseSpMM(handle, Op(ta), Op(tb), &alpha, mat_a, mat_b, &beta, mat_c, Type<T>(),
                  CUSPARSE_SPMM_CSR_ALG2, NULL));
  CHECK(room == 0 && c.cells == expected.cells);
  if (choices == 0 && csr.entries > 0 && m != k) {
    CHECK(cusparseSpMM(handle, Op(true), Op(tb), &alpha, mat_a, mat_b, &beta, mat_c, Type<T>(),
                       CUSPARSE_SPMM_CSR_ALG2, NULL) == CUSPARSE_STATUS_INVALID_VALUE &&
          Mentions(3, "expected shapes that agree"));
    csr.columns[0] = k;
    CHECK(cusparseSpMM(handle, Op(ta), Op(tb), &alpha, mat_a, mat_b, &beta, mat_c, Type<T>(),
                       CUSPARSE_SPMM_CSR_ALG2, NULL) == CUSPARSE_STATUS_INVALID_VALUE &&
          Mentions(3, "csrColInd[0]"));
    CHECK(c.cells == expected.cells);
  }
  OK(cusparseDestroySpMat(mat_a));
  OK(cusparseDestroyDnMat(mat_b));
  OK(cusparseDestroyDnMat(mat_c));
}

template <class T>
void TestTranspose(int m, int n, int base, cusparseAction_t action) {
  Operand<T> a = Matrix<T>(m, n);
  const Csr<T, int> rows(a, false, m, n, base), expected(a, true, n, m, base);
  std::vector<int> starts(n + 1, -1), indices(rows.entries + 1, -1);
  std::vector<T> values(rows.entries + 1, -1), untouched = values;
  size_t room = 1;
  OK(cusparseCsr2cscEx2_bufferSize(handle, m, n, rows.entries, &rows.values[0], &rows.starts[0],
                                   &rows.columns[0], &values[0], &starts[0], &indices[0], Type<T>(),
                                   action, Base(base), CUSPARSE_CSR2CSC_ALG1, &room));
  OK(cusparseCsr2cscEx2(handle, m, n, rows.entries, &rows.values[0], &rows.starts[0],
                        &rows.columns[0], &values[0], &starts[0], &indices[0], Type<T>(), action,
                        Base(base), CUSPARSE_CSR2CSC_ALG1, NULL));
  CHECK(room == 0 && starts == expected.starts && indices == expected.columns);
  CHECK(values == (action == CUSPARSE_ACTION_NUMERIC ? expected.values : untouched));
}

void TestAll() {
  const int shapes[][3] = {{5, 3, 9}, {1, 1, 1}, {0, 2, 3}, {4, 0, 2}, {3, 2, 0}, {40, 33, 17}};
  for (int choices = 0; choices < 64; ++choices) {
    for (int shape = 0; shape < 6; ++shape) {
      const int m = shapes[shape][0], n = shapes[shape][1], k = shapes[shape][2];
      TestProduct<float, int>(m, n, k, choices);
      TestProduct<double, int64_t>(m, n, k, choices);
      TestTranspose<float>(m, k, choices & 1, CUSPARSE_ACTION_NUMERIC);
      TestTranspose<double>(m, k, choices & 1,
                            choices & 2 ? CUSPARSE_ACTION_SYMBOLIC : CUSPARSE_ACTION_NUMERIC);
    }
  }
}

}  // namespace

int main() {
  cusparseMatDescr_t old;
  OK(cusparseCreate(&handle));
  OK(cusparseSetStream(handle, cudaStreamPerThread));
  OK(cusparseCreateMatDescr(&old));
  CHECK(cusparseGetMatIndexBase(old) == CUSPARSE_INDEX_BASE_ZERO);
  OK(cusparseDestroyMatDescr(old));
  Harshly(TestAll);
  OK(cusparseDestroy(handle));
}
