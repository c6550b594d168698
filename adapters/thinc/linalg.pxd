# cython: language_level=3

# Thinc's linalg.pxd on rekern: the same classes and methods. See docs/thinc.md.
#
# Short input runs in inline loops, which end before a call to rekern would.
# They also take an input that overlaps the output in part, for which the order of the cells counts.
# A refused call writes nothing and goes to rekern's error handler. If that returns, the call gives NaN
# or -1, if it gives anything.

cimport cython
from cymem.cymem cimport Pool
from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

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


# Cython 0.29 does not declare the float forms.
cdef extern from "<math.h>" nogil:
    float _expf "expf" (float x)
    float _powf "powf" (float x, float exponent)
    float _sqrtf "sqrtf" (float x)
    double _exp "exp" (double x)
    double _pow "pow" (double x, double exponent)
    double _sqrt "sqrt" (double x)


cdef extern from * nogil:
    # Cython defines this hint in every module.
    bint likely(bint condition)


# The longest input of each kind of inline loop.
cdef enum:
    _ARITHMETIC = 4000
    _SEARCH = 1000
    _ELEMENTARY = 24
    _PRODUCT = 1000
    # Longer sums could miss rekern's bound on the error: one after the other, or in _LANES lanes.
    _SERIAL_SUM = 24
    _SUM = 192

cdef enum:
    _LANES = 8
    # The elements of a temporary on the stack.
    _BLOCK = 2048


# One comparison, in place of the loop's own test for 0.
cdef inline bint _within(int32_t nr, uint32_t limit) noexcept nogil:
    return likely(<uint32_t>nr - 1u < limit)


cdef inline bint _area_within(int32_t rows, int32_t cols, uint32_t limit) noexcept nogil:
    return likely(<uint64_t><uint32_t>rows * <uint32_t>cols <= limit and (rows | cols) >= 0)


cdef inline bint _overlap(const weight_t* a, int64_t a_len,
                          const weight_t* b, int64_t b_len) noexcept nogil:
    return a != NULL and b != NULL and a < b + b_len and b < a + a_len


# rekern takes an input that is the very same array as the output, and no other overlap.
cdef inline bint _is_shifted(const weight_t* output, const weight_t* x, int64_t nr) noexcept nogil:
    return output != x and _overlap(output, nr, x, nr)


cdef inline bint _is_inline_area(const weight_t* output, const weight_t* x,
                                 int32_t rows, int32_t cols) noexcept nogil:
    return (_area_within(rows, cols, _ARITHMETIC)
            or rows > 0 and _is_shifted(output, x, <int64_t>rows * cols))


# For an m x n output, from factors of m x k and k x n.
cdef inline bint _is_inline_product(const weight_t* output, const weight_t* a, const weight_t* b,
                                    int32_t m, int32_t n, int32_t k) noexcept nogil:
    if _area_within(m, n, _PRODUCT) and _area_within(m * n, k, _PRODUCT):
        return True
    return (_overlap(output, <int64_t>m * n, a, <int64_t>m * k)
            or _overlap(output, <int64_t>m * n, b, <int64_t>k * n))


cdef inline bint _is_float() noexcept nogil:
    return sizeof(weight_t) == sizeof(float)


# A negative size is an empty one, as in the loops.
cdef inline rk_matrix _mat(const weight_t* data, int32_t rows, int32_t cols) noexcept nogil:
    return rk_typed(data, max(rows, 0), max(cols, 0), RK_F32 if _is_float() else RK_F64)


cdef inline rk_matrix _row(const weight_t* data, int32_t nr) noexcept nogil:
    return _mat(data, 1, nr)


cdef inline bint _succeeds(rk_status status) noexcept nogil:
    if status != RK_OK:
        rk_report(status)
    return status == RK_OK


@cython.cdivision(True)
cdef inline weight_t _over(weight_t a, weight_t b) noexcept nogil:
    return a / b


cdef inline weight_t _power(weight_t x, weight_t exponent) noexcept nogil:
    return _powf(x, exponent) if _is_float() else _pow(x, exponent)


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


# The sum of x, or with `is_dot` that of its products with y.
cdef inline weight_t _serial_sum(const weight_t* x, const weight_t* y, bint is_dot,
                                 int32_t nr) noexcept nogil:
    cdef int32_t at
    cdef weight_t total = 0
    for at in range(nr):
        total += x[at] * y[at] if is_dot else x[at]
    return total


cdef inline weight_t _lane_sum(const weight_t* x, const weight_t* y, bint is_dot,
                               int32_t nr) noexcept nogil:
    cdef weight_t[_LANES] lanes
    cdef int32_t lane
    for lane in range(_LANES):
        lanes[lane] = 0
    while nr >= _LANES:
        for lane in range(_LANES):
            lanes[lane] += x[lane] * y[lane] if is_dot else x[lane]
        x, y, nr = x + _LANES, y + _LANES, nr - _LANES
    return _serial_sum(lanes, lanes, False, _LANES) + _serial_sum(x, y, is_dot, nr)


# The population variance of cells that lie `step` apart.
cdef inline weight_t _serial_variance(const weight_t* x, int32_t nr, int32_t step) noexcept nogil:
    cdef int32_t at
    cdef weight_t deviation, mean = 0, drift = 0, squares = 0, share = _over(1, nr)
    for at in range(nr):
        mean += x[at * step] * share
    for at in range(nr):
        deviation = x[at * step] - mean
        drift, squares = drift + deviation, squares + deviation * deviation
    squares -= drift * drift * share
    return 0 if squares < 0 else squares * share


# The same for _LANES columns at once, plus `eps`.
cdef inline void _lane_variances(weight_t* output, const weight_t* x, int32_t nr, int32_t step,
                                 weight_t eps) noexcept nogil:
    cdef int32_t at, lane
    cdef weight_t deviation, variance, share = _over(1, nr)
    cdef weight_t[_LANES] mean, drift, squares
    for lane in range(_LANES):
        mean[lane] = drift[lane] = squares[lane] = 0
    for at in range(nr):
        for lane in range(_LANES):
            mean[lane] += x[at * step + lane] * share
    for at in range(nr):
        for lane in range(_LANES):
            deviation = x[at * step + lane] - mean[lane]
            drift[lane] += deviation
            squares[lane] += deviation * deviation
    for lane in range(_LANES):
        variance = squares[lane] - drift[lane] * drift[lane] * share
        output[lane] = (0 if variance < 0 else variance * share) + eps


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
        if not _within(n_classes, _SEARCH):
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
        if not _within(nr, _SEARCH):
            return _long_max(x, nr) if nr > 0 else 0
        cdef int32_t at
        cdef weight_t top = x[0]
        for at in range(1, nr):
            top = x[at] if x[at] > top else top
        return top

    @staticmethod
    cdef inline weight_t sum(const weight_t* vec, int32_t nr) noexcept nogil:
        if _within(nr, _SERIAL_SUM):
            return _serial_sum(vec, vec, False, nr)
        if <uint32_t>nr <= _SUM:
            return _lane_sum(vec, vec, False, nr)
        cdef weight_t result = NAN
        _succeeds(rk_row_sum(_row(&result, 1), _row(vec, nr)))
        return result

    @staticmethod
    cdef inline weight_t mean(const weight_t* X, int32_t nr_dim) noexcept nogil:
        return _over(Vec.sum(X, nr_dim), nr_dim)

    @staticmethod
    cdef inline weight_t variance(const weight_t* X, int32_t nr_dim) noexcept nogil:
        if _within(nr_dim, _SERIAL_SUM):
            return _serial_variance(X, nr_dim, 1)
        cdef weight_t result = NAN
        if nr_dim > 0:
            _succeeds(rk_col_var(_row(&result, 1), _mat(X, nr_dim, 1)))
        return result

    @staticmethod
    cdef inline weight_t norm(const weight_t* vec, int32_t nr) noexcept nogil:
        cdef weight_t squares
        if _within(nr, _SUM):
            squares = VecVec.dot(vec, vec, nr)
            # Outside this range, a square may have overflowed or lost digits.
            if likely(<weight_t>1e-30 < squares < <weight_t>1e38):
                return _sqrtf(squares) if _is_float() else _sqrt(squares)
        cdef weight_t result = NAN
        _succeeds(rk_row_norm(_row(&result, 1), _row(vec, nr), 2))
        return result

    @staticmethod
    cdef inline void add(weight_t* output, const weight_t* x, weight_t inc,
                         int32_t nr) noexcept nogil:
        cdef int32_t at
        if _within(nr, _ARITHMETIC):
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
        if _within(nr, _ARITHMETIC):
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
        cdef int32_t at
        if _within(nr, _ELEMENTARY):
            for at in range(nr):
                output[at] = _power(vec[at], scal)
        else:
            _succeeds(rk_pow(_row(output, nr), _row(vec, nr), scal))

    @staticmethod
    cdef inline void pow_i(weight_t* vec, const weight_t scal, int32_t nr) noexcept nogil:
        Vec.pow(vec, vec, scal, nr)

    @staticmethod
    cdef inline void div(weight_t* output, const weight_t* vec, weight_t scal,
                         int32_t nr) noexcept nogil:
        cdef int32_t at
        # A copy lends its address, so that the loop can keep `scal` in a register.
        cdef weight_t divisor
        if _within(nr, _ARITHMETIC):
            for at in range(nr):
                output[at] = _over(vec[at], scal)
        else:
            divisor = scal
            _succeeds(rk_div(_row(output, nr), _row(vec, nr), _row(&divisor, 1)))

    @staticmethod
    cdef inline void div_i(weight_t* vec, const weight_t scal, int32_t nr) noexcept nogil:
        Vec.div(vec, vec, scal, nr)

    @staticmethod
    cdef inline void exp(weight_t* output, const weight_t* vec, int32_t nr) noexcept nogil:
        cdef int32_t at
        if _within(nr, _ELEMENTARY):
            for at in range(nr):
                output[at] = _expf(vec[at]) if _is_float() else _exp(vec[at])
        else:
            _succeeds(rk_exp(_row(output, nr), _row(vec, nr)))

    @staticmethod
    cdef inline void exp_i(weight_t* vec, int32_t nr) noexcept nogil:
        Vec.exp(vec, vec, nr)

    @staticmethod
    cdef inline void reciprocal_i(weight_t* vec, int32_t nr) noexcept nogil:
        cdef int32_t at
        if _within(nr, _ARITHMETIC):
            for at in range(nr):
                vec[at] = _over(1, vec[at])
        else:
            _succeeds(rk_pow(_row(vec, nr), _row(vec, nr), -1))


cdef class VecVec:
    @staticmethod
    cdef inline void add(weight_t* output, const weight_t* x, const weight_t* y, weight_t scale,
                         int32_t nr) noexcept nogil:
        if _within(nr, _ARITHMETIC) or _is_shifted(output, y, nr):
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
        if (_within(nr_batch, _SERIAL_SUM) and _within(nr, _ARITHMETIC)
                or _overlap(x, nr, y, <int64_t>nr * nr_batch)):
            for row in range(nr_batch):
                _add(x, x, y + row * nr, scale, nr)
        else:
            _succeeds(rk_col_sum(_row(x, nr), scale, _mat(y, nr_batch, nr), 1))

    @staticmethod
    cdef inline void add_pow(weight_t* output, const weight_t* x, const weight_t* y,
                             weight_t power, int32_t nr) noexcept nogil:
        cdef weight_t[_BLOCK] powers
        cdef int32_t at, count
        if _within(nr, _ELEMENTARY) or _is_shifted(output, y, nr):
            for at in range(nr):
                output[at] = x[at] + _power(y[at], power)
            return
        while nr > 0:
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
        if _within(nr, _ARITHMETIC) or _is_shifted(output, y, nr):
            _mul(output, x, y, nr)
        else:
            _succeeds(rk_mul(_row(output, nr), _row(x, nr), _row(y, nr)))

    @staticmethod
    cdef inline void mul_i(weight_t* x, const weight_t* y, int32_t nr) noexcept nogil:
        VecVec.mul(x, x, y, nr)

    @staticmethod
    cdef inline weight_t dot(const weight_t* x, const weight_t* y, int32_t nr) noexcept nogil:
        if _within(nr, _SERIAL_SUM):
            return _serial_sum(x, y, True, nr)
        if <uint32_t>nr <= _SUM:
            return _lane_sum(x, y, True, nr)
        cdef weight_t result = NAN
        _succeeds(rk_row_dot(_row(&result, 1), _row(x, nr), _row(y, nr)))
        return result

    @staticmethod
    cdef inline int arg_max_if_true(const weight_t* scores, const int* is_valid,
                                    const int n_classes) noexcept nogil:
        cdef int at, best = -1
        if not _within(n_classes, _SEARCH):
            return _long_arg_max_if(scores, is_valid, n_classes)
        for at in range(n_classes):
            if is_valid[at] and (best < 0 or scores[at] > scores[best]):
                best = at
        return best

    @staticmethod
    cdef inline int arg_max_if_zero(const weight_t* scores, const weight_t* costs,
                                    const int n_classes) noexcept nogil:
        cdef int at, best = -1
        if not _within(n_classes, _SEARCH):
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
    return _first_max(scores, rk_typed(flags, 1, max(nr, 0), RK_I32), nr)


cdef inline int _long_arg_max_if_zero(const weight_t* scores, const weight_t* costs,
                                      int32_t nr) noexcept nogil:
    cdef int32_t[_BLOCK] is_free
    cdef int32_t at, count, found, start = 0
    while start < nr and costs[start] != 0:
        start += 1
    cdef int best = start if start < nr else -1
    while start < nr:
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
        cdef int32_t row, col
        cdef weight_t share = _over(1, nr_row)
        if _within(nr_row, _SERIAL_SUM) and _within(nr_col, _ARITHMETIC):
            for col in range(nr_col):
                Ex[col] = mat[col] * share
            for row in range(1, nr_row):
                _add(Ex, Ex, mat + row * nr_col, share, nr_col)
        elif _succeeds(rk_col_sum(_row(Ex, nr_col), 1, _mat(mat, nr_row, nr_col), 0)):
            Vec.div_i(Ex, nr_row, nr_col)

    # The variance does not depend on the point that it is taken around, so Ex is not read.
    @staticmethod
    cdef inline void var_row(weight_t* Vx, const weight_t* mat, const weight_t* Ex,
                             int32_t nr_row, int32_t nr_col, weight_t eps) noexcept nogil:
        cdef int32_t col, done = 0
        if _within(nr_row, _SERIAL_SUM) and _area_within(nr_row, nr_col, _PRODUCT):
            while done + _LANES <= nr_col:
                _lane_variances(Vx + done, mat + done, nr_row, nr_col, eps)
                done += _LANES
            for col in range(done, nr_col):
                Vx[col] = _serial_variance(mat + col, nr_row, nr_col) + eps
        elif nr_row > 0 and _succeeds(rk_col_var(_row(Vx, nr_col), _mat(mat, nr_row, nr_col))):
            Vec.add_i(Vx, eps, nr_col)


cdef class MatVec:
    @staticmethod
    cdef inline void add_i(weight_t* mat, const weight_t* vec, weight_t scale,
                           int32_t nr_row, int32_t nr_col) noexcept nogil:
        if _within(nr_col, _ARITHMETIC) or _overlap(mat, <int64_t>nr_row * nr_col, vec, nr_col):
            for _ in range(nr_row):
                _add(mat, mat, vec, scale, nr_col)
                mat += nr_col
        else:
            _succeeds(rk_add(_mat(mat, nr_row, nr_col), scale, _row(vec, nr_col),
                             1, _mat(mat, nr_row, nr_col)))

    @staticmethod
    cdef inline void mul(weight_t* output, const weight_t* mat, const weight_t* vec,
                         int32_t nr_row, int32_t nr_col) noexcept nogil:
        if _within(nr_col, _ARITHMETIC) or _overlap(output, <int64_t>nr_row * nr_col, vec, nr_col):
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
        cdef int32_t row
        if _is_inline_product(output, vec, mat, nr_batch, nr_row, nr_col):
            for _ in range(nr_batch):
                for row in range(nr_row):
                    output[row] += _serial_sum(mat + row * nr_col, vec, True, nr_col)
                output, vec = output + nr_row, vec + nr_col
        else:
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
        cdef int32_t row
        if _is_inline_product(output, vec, mat, nr_batch, nr_col, nr_row):
            for _ in range(nr_batch):
                for row in range(nr_row):
                    _add(output, output, mat + row * nr_col, vec[row], nr_col)
                output, vec = output + nr_col, vec + nr_row
        else:
            _succeeds(rk_gemm(_mat(output, nr_batch, nr_col), 1, _mat(vec, nr_batch, nr_row),
                              RK_NO_TRANS, _mat(mat, nr_row, nr_col), RK_NO_TRANS, 1))


cdef class MatMat:
    @staticmethod
    cdef inline void add(weight_t* output, const weight_t* x, const weight_t* y,
                         int32_t nr_row, int32_t nr_col) noexcept nogil:
        if _is_inline_area(output, y, nr_row, nr_col):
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
        if _is_inline_area(output, y, nr_row, nr_col):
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
        cdef int32_t row
        if _is_inline_product(output, x, y, nr_row, nr_col, nr_batch):
            for _ in range(nr_batch):
                for row in range(nr_row):
                    _add(output + row * nr_col, output + row * nr_col, y, x[row], nr_col)
                x, y = x + nr_row, y + nr_col
        else:
            _succeeds(rk_gemm(_mat(output, nr_row, nr_col), 1, _mat(x, nr_batch, nr_row), RK_TRANS,
                              _mat(y, nr_batch, nr_col), RK_NO_TRANS, 1))
