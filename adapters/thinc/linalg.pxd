# cython: language_level=3

# Thinc's linalg.pxd on rekern: the same classes and methods. See docs/thinc.md.
#
# An output may be the very same array as any input of its shape. A refused call writes nothing and
# goes to rekern's error handler, and then gives NaN or -1 if it gives anything.

from cymem.cymem cimport Pool
from libc.math cimport NAN
from libc.stdint cimport int32_t, uint32_t

from .typedefs cimport weight_t


cdef extern from "rekern/rekern.h" nogil:
    ctypedef struct rk_matrix:
        pass
    ctypedef int32_t rk_status
    enum:
        RK_OK, RK_F32, RK_F64, RK_I32, RK_NO_TRANS, RK_TRANS

    rk_matrix rk_typed(const void* data, size_t rows, size_t cols, uint32_t dtype)
    rk_matrix rk_none()
    void rk_report(rk_status status)

    rk_status rk_add(rk_matrix y, double alpha, rk_matrix a, double beta, rk_matrix b)
    rk_status rk_affine(rk_matrix y, rk_matrix x, double scale, double shift)
    rk_status rk_argmax(rk_matrix index, rk_matrix x, rk_matrix mask)
    rk_status rk_col_sum(rk_matrix y, double alpha, rk_matrix x, double beta)
    rk_status rk_col_var(rk_matrix y, rk_matrix x)
    rk_status rk_div(rk_matrix y, rk_matrix a, rk_matrix b)
    rk_status rk_exp(rk_matrix y, rk_matrix x)
    rk_status rk_gemm(rk_matrix c, double alpha, rk_matrix a, uint32_t trans_a,
                      rk_matrix b, uint32_t trans_b, double beta)
    rk_status rk_mul(rk_matrix y, rk_matrix a, rk_matrix b)
    rk_status rk_pow(rk_matrix y, rk_matrix x, double exponent)
    rk_status rk_row_dot(rk_matrix y, rk_matrix a, rk_matrix b)
    rk_status rk_row_max(rk_matrix y, rk_matrix x)
    rk_status rk_row_norm(rk_matrix y, rk_matrix x, double p)
    rk_status rk_row_sum(rk_matrix y, rk_matrix x)


cdef extern from * nogil:
    # Cython defines this hint in every module.
    bint likely(bint condition)


cdef enum:
    # Below this many elements, an inline add or multiply ends before a call to rekern would.
    _INLINE_BELOW = 1000
    # The elements of a temporary on the stack.
    _BLOCK = 2048


# A negative size is not short, so that rekern gets to refuse it.
cdef inline bint _is_short(int32_t cols, int32_t rows) noexcept nogil:
    return likely(<unsigned long long><uint32_t>rows * <uint32_t>cols < _INLINE_BELOW)


cdef inline rk_matrix _mat(const weight_t* data, int32_t rows, int32_t cols) noexcept nogil:
    return rk_typed(data, rows, cols, RK_F32 if sizeof(weight_t) == sizeof(float) else RK_F64)


cdef inline rk_matrix _row(const weight_t* data, int32_t nr) noexcept nogil:
    return _mat(data, 1, nr)


cdef inline bint _succeeds(rk_status status) noexcept nogil:
    if status != RK_OK:
        rk_report(status)
    return status == RK_OK


cdef inline void _add(weight_t* output, const weight_t* x, const weight_t* y, weight_t scale,
                      int32_t nr) noexcept nogil:
    cdef int32_t at
    for at in range(nr):
        output[at] = x[at] + scale * y[at]


cdef inline void _mul(weight_t* output, const weight_t* x, const weight_t* y,
                      int32_t nr) noexcept nogil:
    cdef int32_t at
    for at in range(nr):
        output[at] = x[at] * y[at]


# rekern's argmax, which skips NaN. Thinc's lets a NaN win in the first position that counts.
cdef inline int _first_max(const weight_t* scores, rk_matrix mask, int32_t nr) noexcept nogil:
    cdef int32_t best = -1
    _succeeds(rk_argmax(rk_typed(&best, 1, 1, RK_I32), _row(scores, nr), mask))
    return best


cdef inline bint _starts_with_nan(const weight_t* x, int32_t nr) noexcept nogil:
    return nr > 0 and x != NULL and x[0] != x[0]


cdef inline weight_t _long_max(const weight_t* x, int32_t nr) noexcept nogil:
    cdef weight_t top = NAN
    if not _starts_with_nan(x, nr):
        _succeeds(rk_row_max(_row(&top, 1), _row(x, nr)))
    return top


cdef class Matrix:
    cdef readonly Pool mem
    cdef weight_t* data
    cdef readonly int32_t nr_row
    cdef readonly int32_t nr_col


cdef class Vec:
    @staticmethod
    cdef inline int arg_max(const weight_t* scores, const int n_classes) noexcept nogil:
        if n_classes == 2:
            return not scores[0] > scores[1]
        if not likely(0 < n_classes < _INLINE_BELOW):
            if _starts_with_nan(scores, n_classes):
                return 0
            return _first_max(scores, rk_none(), n_classes)
        cdef int at, best = 0
        cdef weight_t top = scores[0]
        for at in range(1, n_classes):
            if scores[at] > top:
                best, top = at, scores[at]
        return best

    @staticmethod
    cdef inline weight_t max(const weight_t* x, int32_t nr) noexcept nogil:
        if not likely(0 < nr < _INLINE_BELOW):
            return _long_max(x, nr) if nr != 0 else 0
        cdef int32_t at
        cdef weight_t top = x[0]
        for at in range(1, nr):
            top = x[at] if x[at] > top else top
        return top

    @staticmethod
    cdef inline weight_t sum(const weight_t* vec, int32_t nr) noexcept nogil:
        cdef weight_t result = NAN
        _succeeds(rk_row_sum(_row(&result, 1), _row(vec, nr)))
        return result

    @staticmethod
    cdef inline weight_t norm(const weight_t* vec, int32_t nr) noexcept nogil:
        cdef weight_t result = NAN
        _succeeds(rk_row_norm(_row(&result, 1), _row(vec, nr), 2))
        return result

    @staticmethod
    cdef inline void add(weight_t* output, const weight_t* x, weight_t inc,
                         int32_t nr) noexcept nogil:
        cdef int32_t at
        if _is_short(nr, 1):
            for at in range(nr):
                output[at] = x[at] + inc
        else:
            _succeeds(rk_affine(_row(output, nr), _row(x, nr), 1, inc))

    @staticmethod
    cdef inline void add_i(weight_t* vec, weight_t inc, int32_t nr) noexcept nogil:
        Vec.add(vec, vec, inc, nr)

    @staticmethod
    cdef inline void mul(weight_t* output, const weight_t* vec, weight_t scal,
                         int32_t nr) noexcept nogil:
        cdef int32_t at
        if _is_short(nr, 1):
            for at in range(nr):
                output[at] = vec[at] * scal
        else:
            _succeeds(rk_affine(_row(output, nr), _row(vec, nr), scal, 0))

    @staticmethod
    cdef inline void mul_i(weight_t* vec, weight_t scal, int32_t nr) noexcept nogil:
        Vec.mul(vec, vec, scal, nr)

    @staticmethod
    cdef inline void pow(weight_t* output, const weight_t* vec, weight_t scal,
                         int32_t nr) noexcept nogil:
        _succeeds(rk_pow(_row(output, nr), _row(vec, nr), scal))

    @staticmethod
    cdef inline void pow_i(weight_t* vec, const weight_t scal, int32_t nr) noexcept nogil:
        Vec.pow(vec, vec, scal, nr)

    @staticmethod
    cdef inline void div(weight_t* output, const weight_t* vec, weight_t scal,
                         int32_t nr) noexcept nogil:
        _succeeds(rk_div(_row(output, nr), _row(vec, nr), _row(&scal, 1)))

    @staticmethod
    cdef inline void div_i(weight_t* vec, const weight_t scal, int32_t nr) noexcept nogil:
        Vec.div(vec, vec, scal, nr)

    @staticmethod
    cdef inline void exp(weight_t* output, const weight_t* vec, int32_t nr) noexcept nogil:
        _succeeds(rk_exp(_row(output, nr), _row(vec, nr)))

    @staticmethod
    cdef inline void exp_i(weight_t* vec, int32_t nr) noexcept nogil:
        Vec.exp(vec, vec, nr)

    @staticmethod
    cdef inline void reciprocal_i(weight_t* vec, int32_t nr) noexcept nogil:
        cdef weight_t one = 1
        _succeeds(rk_div(_row(vec, nr), _row(&one, 1), _row(vec, nr)))


cdef class VecVec:
    @staticmethod
    cdef inline void add(weight_t* output, const weight_t* x, const weight_t* y, weight_t scale,
                         int32_t nr) noexcept nogil:
        if _is_short(nr, 1):
            _add(output, x, y, scale, nr)
        else:
            _succeeds(rk_add(_row(output, nr), scale, _row(y, nr), 1, _row(x, nr)))

    @staticmethod
    cdef inline void add_i(weight_t* x, const weight_t* y, weight_t scale,
                           int32_t nr) noexcept nogil:
        VecVec.add(x, x, y, scale, nr)

    @staticmethod
    cdef inline void batch_add_i(weight_t* x, const weight_t* y, weight_t scale,
                                 int32_t nr, int32_t nr_batch) noexcept nogil:
        cdef int32_t row
        # A serial sum of more rows could be less accurate than rekern's.
        if _is_short(nr, nr_batch) and nr_batch <= 16:
            for row in range(nr_batch):
                _add(x, x, y + row * nr, scale, nr)
        else:
            _succeeds(rk_col_sum(_row(x, nr), scale, _mat(y, nr_batch, nr), 1))

    @staticmethod
    cdef inline void add_pow(weight_t* output, const weight_t* x, const weight_t* y,
                             weight_t power, int32_t nr) noexcept nogil:
        cdef weight_t[_BLOCK] powers
        cdef int32_t count
        while nr != 0:
            count = min(nr, <int32_t>_BLOCK)
            if not (_succeeds(rk_pow(_row(powers, count), _row(y, count), power))
                    and _succeeds(rk_add(_row(output, count), 1, _row(x, count),
                                         1, _row(powers, count)))):
                return
            output, x, y, nr = output + count, x + count, y + count, nr - count

    @staticmethod
    cdef inline void add_pow_i(weight_t* x, const weight_t* y, weight_t power,
                               int32_t nr) noexcept nogil:
        VecVec.add_pow(x, x, y, power, nr)

    @staticmethod
    cdef inline void mul(weight_t* output, const weight_t* x, const weight_t* y,
                         int32_t nr) noexcept nogil:
        if _is_short(nr, 1):
            _mul(output, x, y, nr)
        else:
            _succeeds(rk_mul(_row(output, nr), _row(x, nr), _row(y, nr)))

    @staticmethod
    cdef inline void mul_i(weight_t* x, const weight_t* y, int32_t nr) noexcept nogil:
        VecVec.mul(x, x, y, nr)

    @staticmethod
    cdef inline weight_t dot(const weight_t* x, const weight_t* y, int32_t nr) noexcept nogil:
        cdef weight_t result = NAN
        _succeeds(rk_row_dot(_row(&result, 1), _row(x, nr), _row(y, nr)))
        return result

    @staticmethod
    cdef inline int arg_max_if_true(const weight_t* scores, const int* is_valid,
                                    const int n_classes) noexcept nogil:
        cdef int at, best = -1
        if not _is_short(n_classes, 1):
            return _long_arg_max_if(scores, is_valid, n_classes)
        for at in range(n_classes):
            if is_valid[at] and (best < 0 or scores[at] > scores[best]):
                best = at
        return best

    @staticmethod
    cdef inline int arg_max_if_zero(const weight_t* scores, const weight_t* costs,
                                    const int n_classes) noexcept nogil:
        cdef int at, best = -1
        if not _is_short(n_classes, 1):
            return _long_arg_max_if_zero(scores, costs, n_classes)
        for at in range(n_classes):
            if costs[at] == 0 and (best < 0 or scores[at] > scores[best]):
                best = at
        return best


cdef inline int _long_arg_max_if(const weight_t* scores, const int* flags,
                                 int32_t nr) noexcept nogil:
    cdef int first = 0
    while first < nr and not flags[first]:
        first += 1
    if _starts_with_nan(scores + first, nr - first):
        return first
    return _first_max(scores, rk_typed(flags, 1, nr, RK_I32), nr)


cdef inline int _long_arg_max_if_zero(const weight_t* scores, const weight_t* costs,
                                      int32_t nr) noexcept nogil:
    cdef int32_t[_BLOCK] is_free
    cdef int32_t at, count, found, start = 0
    while start < nr and costs[start] != 0:
        start += 1
    cdef int best = start if start < nr else -1
    while start != nr:
        count = min(nr - start, <int32_t>_BLOCK)
        for at in range(count):
            is_free[at] = costs[start + at] == 0
        if not _succeeds(rk_argmax(rk_typed(&found, 1, 1, RK_I32), _row(scores + start, count),
                                   rk_typed(is_free, 1, count, RK_I32))):
            return -1
        if found >= 0 and scores[start + found] > scores[best]:
            best = start + found
        start += count
    return best


cdef class Mat:
    @staticmethod
    cdef inline void mean_row(weight_t* Ex, const weight_t* mat,
                              int32_t nr_row, int32_t nr_col) noexcept nogil:
        if _succeeds(rk_col_sum(_row(Ex, nr_col), 1, _mat(mat, nr_row, nr_col), 0)):
            Vec.div_i(Ex, nr_row, nr_col)

    # The variance does not depend on the point that it is taken around, so Ex is not read.
    @staticmethod
    cdef inline void var_row(weight_t* Vx, const weight_t* mat, const weight_t* Ex,
                             int32_t nr_row, int32_t nr_col, weight_t eps) noexcept nogil:
        if nr_row != 0 and _succeeds(rk_col_var(_row(Vx, nr_col), _mat(mat, nr_row, nr_col))):
            Vec.add_i(Vx, eps, nr_col)


cdef class MatVec:
    @staticmethod
    cdef inline void add_i(weight_t* mat, const weight_t* vec, weight_t scale,
                           int32_t nr_row, int32_t nr_col) noexcept nogil:
        if _is_short(nr_col, 1) and nr_row >= 0:
            for _ in range(nr_row):
                _add(mat, mat, vec, scale, nr_col)
                mat += nr_col
        else:
            _succeeds(rk_add(_mat(mat, nr_row, nr_col), scale, _row(vec, nr_col),
                             1, _mat(mat, nr_row, nr_col)))

    @staticmethod
    cdef inline void mul(weight_t* output, const weight_t* mat, const weight_t* vec,
                         int32_t nr_row, int32_t nr_col) noexcept nogil:
        if _is_short(nr_col, 1) and nr_row >= 0:
            for _ in range(nr_row):
                _mul(output, mat, vec, nr_col)
                output, mat = output + nr_col, mat + nr_col
        else:
            _succeeds(rk_mul(_mat(output, nr_row, nr_col), _mat(mat, nr_row, nr_col),
                             _row(vec, nr_col)))

    @staticmethod
    cdef inline void mul_i(weight_t* mat, const weight_t* vec,
                           int32_t nr_row, int32_t nr_col) noexcept nogil:
        MatVec.mul(mat, mat, vec, nr_row, nr_col)

    @staticmethod
    cdef inline void dot(weight_t* output, const weight_t* mat, const weight_t* vec,
                         int32_t nr_row, int32_t nr_col) noexcept nogil:
        MatVec.batch_dot(output, mat, vec, nr_row, nr_col, 1)

    # output (nr_batch x nr_row) += vec (nr_batch x nr_col) times the transpose of mat
    @staticmethod
    cdef inline void batch_dot(weight_t* output, const weight_t* mat, const weight_t* vec,
                               int32_t nr_row, int32_t nr_col, int32_t nr_batch) noexcept nogil:
        _succeeds(rk_gemm(_mat(output, nr_batch, nr_row), 1, _mat(vec, nr_batch, nr_col),
                          RK_NO_TRANS, _mat(mat, nr_row, nr_col), RK_TRANS, 1))

    @staticmethod
    cdef inline void T_dot(weight_t* output, const weight_t* mat, const weight_t* vec,
                           int32_t nr_row, int32_t nr_col) noexcept nogil:
        MatVec.batch_T_dot(output, mat, vec, nr_row, nr_col, 1)

    # output (nr_batch x nr_col) += vec (nr_batch x nr_row) times mat
    @staticmethod
    cdef inline void batch_T_dot(weight_t* output, const weight_t* mat, const weight_t* vec,
                                 int32_t nr_row, int32_t nr_col, int32_t nr_batch) noexcept nogil:
        _succeeds(rk_gemm(_mat(output, nr_batch, nr_col), 1, _mat(vec, nr_batch, nr_row),
                          RK_NO_TRANS, _mat(mat, nr_row, nr_col), RK_NO_TRANS, 1))


cdef class MatMat:
    @staticmethod
    cdef inline void add(weight_t* output, const weight_t* x, const weight_t* y,
                         int32_t nr_row, int32_t nr_col) noexcept nogil:
        if _is_short(nr_col, nr_row):
            _add(output, x, y, 1, nr_row * nr_col)
        else:
            _succeeds(rk_add(_mat(output, nr_row, nr_col), 1, _mat(x, nr_row, nr_col),
                             1, _mat(y, nr_row, nr_col)))

    @staticmethod
    cdef inline void add_i(weight_t* x, const weight_t* y,
                           int32_t nr_row, int32_t nr_col) noexcept nogil:
        MatMat.add(x, x, y, nr_row, nr_col)

    @staticmethod
    cdef inline void mul(weight_t* output, const weight_t* x, const weight_t* y,
                         int32_t nr_row, int32_t nr_col) noexcept nogil:
        if _is_short(nr_col, nr_row):
            _mul(output, x, y, nr_row * nr_col)
        else:
            _succeeds(rk_mul(_mat(output, nr_row, nr_col), _mat(x, nr_row, nr_col),
                             _mat(y, nr_row, nr_col)))

    @staticmethod
    cdef inline void mul_i(weight_t* x, const weight_t* y,
                           int32_t nr_row, int32_t nr_col) noexcept nogil:
        MatMat.mul(x, x, y, nr_row, nr_col)

    @staticmethod
    cdef inline void add_outer_i(weight_t* mat, const weight_t* x, const weight_t* y,
                                 int32_t nr_row, int32_t nr_col) noexcept nogil:
        MatMat.batch_add_outer_i(mat, x, y, nr_row, nr_col, 1)

    # output (nr_row x nr_col) += the transpose of x (nr_batch x nr_row) times y (nr_batch x nr_col)
    @staticmethod
    cdef inline void batch_add_outer_i(weight_t* output, const weight_t* x, const weight_t* y,
                                       int32_t nr_row, int32_t nr_col,
                                       int32_t nr_batch) noexcept nogil:
        _succeeds(rk_gemm(_mat(output, nr_row, nr_col), 1, _mat(x, nr_batch, nr_row), RK_TRANS,
                          _mat(y, nr_batch, nr_col), RK_NO_TRANS, 1))
