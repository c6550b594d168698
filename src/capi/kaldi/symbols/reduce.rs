//! Sums, extremes, and diagonals and traces of products.

use super::prelude::*;

symbols! {
    /// Overwrites result[i] with the sum of row i, for Gr rows.
    fn cudaF_sum_mat_cols / cudaD_sum_mat_cols(
        Gr: c_int, Bl: c_int, result: *mut Real, mat: *const Real, d: MatrixDim
    ) {
        let d = first_rows(d, Gr);
        reduce::row_sum(result.column(d.rows)?, mat.of(d)?)
    }

    /// Overwrites result[i] with the maximum of row i, for Gr rows.
    fn cudaF_max_mat_cols / cudaD_max_mat_cols(
        Gr: c_int, Bl: c_int, result: *mut Real, mat: *const Real, d: MatrixDim
    ) {
        let d = first_rows(d, Gr);
        reduce::row_extremes(result.column(d.rows)?, mat.of(d)?, 1.0)
    }

    /// Overwrites result[i] with the minimum of row i, for Gr rows.
    fn cudaF_min_mat_cols / cudaD_min_mat_cols(
        Gr: c_int, Bl: c_int, result: *mut Real, mat: *const Real, d: MatrixDim
    ) {
        let d = first_rows(d, Gr);
        reduce::row_extremes(result.column(d.rows)?, mat.of(d)?, -1.0)
    }

    /// Sets result[i] to alpha times the sum of row i, plus beta * result[i], for Gr rows.
    fn cudaF_add_col_sum_mat / cudaD_add_col_sum_mat(
        Gr: c_int, Bl: c_int, result: *mut Real, mat: *const Real, d: MatrixDim, alpha: Real, beta: Real
    ) {
        let d = first_rows(d, Gr);
        reduce::add_row_sums(result.column(d.rows)?, alpha, mat.of(d)?, beta)
    }

    /// Sets result[j] to alpha times the sum of column j, plus beta * result[j]. scratch is not used.
    fn cudaF_add_row_sum_mat / cudaD_add_row_sum_mat(
        result: *mut Real, mat: *const Real, scratch: *mut c_void, d: MatrixDim, alpha: Real, beta: Real
    ) {
        reduce::col_sum(result.row(d.cols)?, alpha, mat.of(d)?, beta)
    }

    /// Overwrites Gr values with parts whose sum is that of v.
    fn cudaF_vec_sum / cudaD_vec_sum(Gr: c_int, Bl: c_int, v: *mut Real, value: *mut Real, dim: c_int, inc: c_int) {
        let v = *v.vector(dim, inc)?;
        let sum = |y: Output| if inc == 1 { reduce::row_sum(y, v) } else { reduce::col_sum(y, 1.0, v, 0.0) };
        partials(value.column(Gr)?, [v], sum, filling(0.0))
    }

    /// Overwrites Gr values with parts whose maximum is that of v.
    fn cudaF_vec_max / cudaD_vec_max(
        Gr: c_int, Bl: c_int, v: *const Real, value: *mut Real, dim: c_int, inc: c_int
    ) {
        let v = v.vector(dim, inc)?;
        partials(value.column(Gr)?, [v], |y| reduce::extreme(y, v, 1.0), filling(f64::NEG_INFINITY))
    }

    /// Overwrites Gr values with parts whose minimum is that of v.
    fn cudaF_vec_min / cudaD_vec_min(
        Gr: c_int, Bl: c_int, v: *const Real, value: *mut Real, dim: c_int, inc: c_int
    ) {
        let v = v.vector(dim, inc)?;
        partials(value.column(Gr)?, [v], |y| reduce::extreme(y, v, -1.0), filling(f64::INFINITY))
    }

    /// Overwrites vec_id with the column of each row's first maximum and, unless it is NULL, vec_val with
    /// that maximum, for Gr.x rows. A row with nothing above -1e20 gets -1 and -1e20.
    fn cudaF_find_row_max_id / cudaD_find_row_max_id(
        Gr: dim3, Bl: dim3, mat: *const Real, vec_val: *mut Real, vec_id: *mut c_int, d: MatrixDim
    ) {
        let d = first_rows(d, Gr.x as usize);
        let maxima = vec_val.optional().map(|maxima| maxima.column(d.rows)).transpose()?;
        reduce::argmax_above(vec_id.column(d.rows)?, maxima, mat.of(d)?, mat.dtype().round(-1e20))
    }

    /// Overwrites Gr.x * Gr.y values with parts whose sum is the trace of A * B.
    fn cudaF_trace_mat_mat / cudaD_trace_mat_mat(
        Gr: dim3, Bl: dim3, A: *const Real, B: *const Real, dA: MatrixDim, B_stride: c_int, value: *mut Real
    ) {
        let (A, B) = (A.of(dA)?, B.like_in(Transpose::Yes, dA, B_stride)?);
        let parts = value.column(Gr.x as usize * Gr.y as usize)?;
        partials(parts, [A, B], |y| dots::product_trace(y, A, B), filling(0.0))
    }

    /// Adds the trace of A * transpose(B) to *value.
    fn cudaF_trace_mat_mat_trans / cudaD_trace_mat_mat_trans(
        A: *const Real, B: *const Real, dA: MatrixDim, B_stride: c_int, value: *mut Real
    ) {
        dots::add_whole_dot(value.row(1)?, A.of(dA)?, B.like(dA, B_stride)?)
    }

    /// Sets v to alpha * diag(M * N) + beta * v.
    fn cudaF_add_diag_mat_mat_MN / cudaD_add_diag_mat_mat_MN(
        Gr: dim3, Bl: dim3, alpha: Real, M: *const Real, stride_M: c_int, N: *const Real, dim_N: MatrixDim,
        beta: Real, v: *mut Real
    ) {
        let M = M.like_in(Transpose::Yes, dim_N, stride_M)?;
        dots::add_product_diagonal(v.column(dim_N.cols)?, alpha, M, N.of(dim_N)?, beta)
    }

    /// Sets v to alpha * diag(M * transpose(N)) + beta * v, for Gr rows.
    fn cudaF_add_diag_mat_mat_MNT / cudaD_add_diag_mat_mat_MNT(
        Gr: c_int, Bl: c_int, alpha: Real, M: *const Real, dim_M: MatrixDim, N: *const Real, stride_N: c_int,
        beta: Real, v: *mut Real
    ) {
        let d = first_rows(dim_M, Gr);
        reduce::add_row_dots(v.column(d.rows)?, alpha, M.of(d)?, N.like(d, stride_N)?, beta)
    }

    /// Sets each of the Gr.y rows of v to alpha * part + beta * v, where the parts sum to
    /// diag(transpose(M) * N).
    fn cudaF_add_diag_mat_mat_MTN / cudaD_add_diag_mat_mat_MTN(
        Gr: dim3, Bl: dim3, alpha: Real, M: *const Real, stride_M: c_int, N: *const Real, dim_N: MatrixDim,
        beta: Real, v: *mut Real, stride_v: c_int
    ) {
        let (M, N, v) = (M.like(dim_N, stride_M)?, N.of(dim_N)?, v.shaped(Gr.y as usize, dim_N.cols, stride_v)?);
        partials(v, [M, N], |y| dots::add_col_dots(y, alpha, M, N, beta), |y| gemm::scale(y, beta))
    }

    /// Overwrites y with the maximum of each group of columns of x.
    fn cudaF_group_max / cudaD_group_max(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int, group_size: c_int
    ) {
        groups::max(y.of(d)?, x.like(ungrouped(d, group_size)?, src_stride)?)
    }

    /// Overwrites y with the norm of each group of columns of x. The power may be 0 or infinite.
    fn cudaF_group_pnorm<f32, f32> / cudaD_group_pnorm<f64, f64>
        / cudaF_group_spec_pnorm<f32, f32> / cudaD_group_spec_pnorm<f64, f64>(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int, group_size: c_int,
        power: Real
    ) {
        groups::norm(y.of(d)?, x.like(ungrouped(d, group_size)?, src_stride)?, power)
    }

    /// Overwrites id with the gradient of the norms ov of the groups of iv, given theirs in od.
    fn cudaF_diff_group_pnorm / cudaD_diff_group_pnorm(
        Gr: dim3, Bl: dim3, id: *mut Real, iv: *const Real, ov: *const Real, od: *const Real, id_dim: MatrixDim,
        iv_stride: c_int, ov_stride: c_int, od_stride: c_int, group_size: c_int, power: Real
    ) {
        let narrow = grouped(id_dim, group_size)?;
        let (ov, od) = (ov.like(narrow, ov_stride)?, od.like(narrow, od_stride)?);
        groups::norm_grad(id.of(id_dim)?, iv.like(id_dim, iv_stride)?, ov, od, power)
    }

    /// Overwrites y with 1 where x1 equals its group's cell in x2, else 0.
    fn cudaF_calc_group_max_deriv / cudaD_calc_group_max_deriv(
        Gr: dim3, Bl: dim3, y: *mut Real, x1: *const Real, x2: *const Real, d: MatrixDim, x1_stride: c_int,
        x2_stride: c_int, group_size: c_int
    ) {
        groups::mark_maxima(y.of(d)?, x1.like(d, x1_stride)?, x2.like(grouped(d, group_size)?, x2_stride)?)
    }

    /// Multiplies each group of columns of y by its cell in x.
    fn cudaF_mul_rows_group_mat / cudaD_mul_rows_group_mat(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int, group_size: c_int
    ) {
        groups::scale(y.of(d)?, x.like(grouped(d, group_size)?, src_stride)?)
    }

    /// Adds to row i of data the rows of src from indexes[i].first to just before indexes[i].second.
    fn cudaF_add_row_ranges / cudaD_add_row_ranges(
        Gr: dim3, Bl: dim3, data: *mut Real, dim: MatrixDim, src: *const Real, src_dim: MatrixDim,
        indexes: *const Int32Pair
    ) {
        groups::add_row_ranges(data.of(dim)?, src.of(src_dim)?, indexes.pairs(dim.rows)?)
    }

    /// Overwrites column j of data with the sum of the columns of src in the range indices[j].
    fn cudaF_sum_column_ranges / cudaD_sum_column_ranges(
        Gr: dim3, Bl: dim3, data: *mut Real, dim: MatrixDim, src: *const Real, src_dim: MatrixDim,
        indices: *const Int32Pair
    ) {
        groups::sum_col_ranges(data.of(dim)?, src.of(src_dim)?, indices.pairs(dim.cols)?)
    }
}
