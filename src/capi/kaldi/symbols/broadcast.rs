//! Element-wise work with a transpose, or with a vector that is repeated.

use super::prelude::*;

symbols! {
    /// Adds alpha * src, or its transpose, to dst.
    fn cudaF_add_mat / cudaD_add_mat(
        Gr: dim3, Bl: dim3, alpha: Real, src: *const Real, dst: *mut Real, d: MatrixDim, src_stride: c_int,
        A_trans: Flag
    ) {
        let (dst, src) = (dst.of(d)?, src.like_in(A_trans.into(), d, src_stride)?);
        match A_trans {
            true => transpose::add_transposed(dst, alpha, src, None, 1.0),
            false => elementwise::add(dst, alpha, src, 1.0, *dst),
        }
    }

    /// Overwrites each row of mat_out with v_in.
    fn cudaF_copy_rows_from_vec / cudaD_copy_rows_from_vec(
        Gr: dim3, Bl: dim3, mat_out: *mut Real, d_out: MatrixDim, v_in: *const Real
    ) {
        elementwise::copy(mat_out.of(d_out)?, v_in.row(d_out.cols)?)
    }

    /// Overwrites each column of mat_out with v_in.
    fn cudaF_copy_cols_from_vec / cudaD_copy_cols_from_vec(
        Gr: dim3, Bl: dim3, mat_out: *mut Real, d_out: MatrixDim, v_in: *const Real
    ) {
        elementwise::copy(mat_out.of(d_out)?, v_in.column(d_out.rows)?)
    }

    /// Sets each row of dst to alpha * row + beta * dst.
    fn cudaF_add_vec_to_rows / cudaD_add_vec_to_rows(
        Gr: dim3, Bl: dim3, alpha: Real, row: *const Real, beta: Real, dst: *mut Real, d: MatrixDim
    ) {
        let dst = dst.of(d)?;
        elementwise::add(dst, alpha, row.row(d.cols)?, beta, *dst)
    }

    /// Sets each column of dst to alpha * col + beta * dst.
    fn cudaF_add_vec_to_cols / cudaD_add_vec_to_cols(
        Gr: dim3, Bl: dim3, alpha: Real, col: *const Real, beta: Real, dst: *mut Real, d: MatrixDim
    ) {
        let dst = dst.of(d)?;
        elementwise::add(dst, alpha, col.column(d.rows)?, beta, *dst)
    }

    /// Multiplies column j of mat by scale[j].
    fn cudaF_mul_cols_vec / cudaD_mul_cols_vec(
        Gr: dim3, Bl: dim3, mat: *mut Real, scale: *const Real, d: MatrixDim
    ) {
        let mat = mat.of(d)?;
        elementwise::mul(mat, *mat, scale.row(d.cols)?)
    }

    /// Multiplies row i of mat by scale[i].
    fn cudaF_mul_rows_vec / cudaD_mul_rows_vec(
        Gr: dim3, Bl: dim3, mat: *mut Real, scale: *const Real, d: MatrixDim
    ) {
        let mat = mat.of(d)?;
        elementwise::mul(mat, *mat, scale.column(d.rows)?)
    }

    /// Divides row i of mat by vec_div[i].
    fn cudaF_div_rows_vec / cudaD_div_rows_vec(
        Gr: dim3, Bl: dim3, mat: *mut Real, vec_div: *const Real, d: MatrixDim
    ) {
        let mat = mat.of(d)?;
        elementwise::div(mat, *mat, vec_div.column(d.rows)?)
    }

    /// Sets mat to alpha * diag(vec) * mat2 + beta * mat.
    fn cudaF_add_diag_vec_mat / cudaD_add_diag_vec_mat(
        Gr: dim3, Bl: dim3, alpha: Real, mat: *mut Real, d: MatrixDim, vec: *const Real, mat2: *const Real,
        row_stride: c_int, col_stride: c_int, beta: Real
    ) {
        let mat2 = with_strides(mat2, (d.rows, d.cols), [row_stride, col_stride])?;
        elementwise::add_product(mat.of(d)?, alpha, mat2, vec.column(d.rows)?, beta)
    }

    /// Sets mat to alpha * mat2 * diag(vec) + beta * mat.
    fn cudaF_add_mat_diag_vec / cudaD_add_mat_diag_vec(
        Gr: dim3, Bl: dim3, alpha: Real, mat: *mut Real, d: MatrixDim, mat2: *const Real, row_stride: c_int,
        col_stride: c_int, vec: *const Real, beta: Real
    ) {
        let mat2 = with_strides(mat2, (d.rows, d.cols), [row_stride, col_stride])?;
        elementwise::add_product(mat.of(d)?, alpha, mat2, vec.row(d.cols)?, beta)
    }

    /// Overwrites column j of y with a[j] * x where x > 0, else b[j] * x.
    fn cudaF_parametric_relu / cudaD_parametric_relu(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int, a: *const Real,
        b: *const Real
    ) {
        let x = x.like(d, src_stride)?;
        updates::two_slopes(y.of(d)?, x, x, [a.row(d.cols)?, b.row(d.cols)?])
    }

    /// Overwrites column j of eout with a[j] * e where y > 0, else b[j] * e.
    fn cudaF_diff_parametric_relu / cudaD_diff_parametric_relu(
        Gr: dim3, Bl: dim3, eout: *mut Real, e: *const Real, y: *const Real, d: MatrixDim, e_stride: c_int,
        y_stride: c_int, a: *const Real, b: *const Real
    ) {
        let slopes = [a.row(d.cols)?, b.row(d.cols)?];
        updates::two_slopes(eout.of(d)?, y.like(d, y_stride)?, e.like(d, e_stride)?, slopes)
    }
}
