//! Diagonals, triangles and symmetric matrices. A packed one holds its lower half, row by row.

use super::prelude::*;

symbols! {
    /// Overwrites the diagonal of mat with `value`.
    fn cudaF_set_diag / cudaD_set_diag(Gr: c_int, Bl: c_int, mat: *mut Real, value: Real, d: MatrixDim) {
        elementwise::fill(mat.shaped(d.rows.min(d.cols), 1, d.stride + 1)?, value)
    }

    /// Overwrites the diagonal of a packed matrix with `value`.
    fn cudaF_set_diag_packed / cudaD_set_diag_packed(
        Gr: c_int, Bl: c_int, mat: *mut Real, value: Real, dim: c_int
    ) {
        triangle::update_packed_diagonal(mat.packed(dim)?, dim, Update::Assign, value)
    }

    /// Adds `value` to the diagonal of a packed matrix.
    fn cudaF_add_diag_packed / cudaD_add_diag_packed(
        Gr: c_int, Bl: c_int, mat: *mut Real, value: Real, dim: c_int
    ) {
        triangle::update_packed_diagonal(mat.packed(dim)?, dim, Update::Add(1.0), value)
    }

    /// Multiplies the diagonal of a packed matrix by `value`.
    fn cudaF_scale_diag_packed / cudaD_scale_diag_packed(
        Gr: c_int, Bl: c_int, mat: *mut Real, value: Real, dim: c_int
    ) {
        triangle::update_packed_diagonal(mat.packed(dim)?, dim, Update::Multiply, value)
    }

    /// Overwrites dst with the diagonal of a packed matrix.
    fn cudaF_vec_copy_diag_from_packed / cudaD_vec_copy_diag_from_packed(
        Gr: c_int, Bl: c_int, dst: *mut Real, src: *const Real, dim: c_int
    ) {
        triangle::packed_diagonal(dst.column(dim)?, src.packed(dim)?)
    }

    /// Overwrites the cells above the diagonal with 0.
    fn cudaF_set_zero_above_diag / cudaD_set_zero_above_diag(Gr: dim3, Bl: dim3, mat: *mut Real, d: MatrixDim) {
        triangle::clear_above_diagonal(mat.of(d)?)
    }

    /// Overwrites the upper half of a square with the mirror image of the lower.
    fn cudaF_copy_low_upp / cudaD_copy_low_upp(Gr: dim3, Bl: dim3, A: *mut Real, dimA: MatrixDim) {
        triangle::mirror(A.of(dimA)?, Lower)
    }

    /// Overwrites the lower half of a square with the mirror image of the upper.
    fn cudaF_copy_upp_low / cudaD_copy_upp_low(Gr: dim3, Bl: dim3, A: *mut Real, dimA: MatrixDim) {
        triangle::mirror(A.of(dimA)?, Upper)
    }

    /// Overwrites the packed y with the lower half of x.
    fn cudaF_take_lower / cudaD_take_lower(Gr: dim3, Bl: dim3, x: *const Real, y: *mut Real, d_in: MatrixDim) {
        triangle::pack(y.packed(d_in.rows)?, x.of(d_in)?, Some(Lower))
    }

    /// Overwrites the packed y with the mirror image of the upper half of x.
    fn cudaF_take_upper / cudaD_take_upper(Gr: dim3, Bl: dim3, x: *const Real, y: *mut Real, d_in: MatrixDim) {
        triangle::pack(y.packed(d_in.rows)?, x.of(d_in)?, Some(Upper))
    }

    /// Overwrites the packed y with the mean of x and its transpose.
    fn cudaF_take_mean / cudaD_take_mean(Gr: dim3, Bl: dim3, x: *const Real, y: *mut Real, d_in: MatrixDim) {
        triangle::pack(y.packed(d_in.rows)?, x.of(d_in)?, None)
    }

    /// Overwrites y with the packed symmetric x.
    fn cudaF_copy_from_sp / cudaD_copy_from_sp(Gr: dim3, Bl: dim3, x: *const Real, y: *mut Real, d_out: MatrixDim) {
        triangle::unpack(y.of(d_out)?, x.packed(d_out.rows)?, None)
    }

    /// Overwrites A with the packed triangle B.
    fn cudaF_copy_from_tp<f32, f32> / cudaFD_copy_from_tp<f32, f64>
        / cudaDF_copy_from_tp<f64, f32> / cudaD_copy_from_tp<f64, f64>(
        Gr: dim3, Bl: dim3, A: *mut Real, B: *const Other, dmat: MatrixDim
    ) {
        triangle::unpack(A.of(dmat)?, B.packed(dmat.rows)?, Some(Lower))
    }

    /// Overwrites A with the transpose of the packed triangle B.
    fn cudaF_copy_from_tp_trans<f32, f32> / cudaFD_copy_from_tp_trans<f32, f64>
        / cudaDF_copy_from_tp_trans<f64, f32> / cudaD_copy_from_tp_trans<f64, f64>(
        Gr: dim3, Bl: dim3, A: *mut Real, B: *const Other, dmat: MatrixDim
    ) {
        triangle::unpack(A.of(dmat)?, B.packed(dmat.rows)?, Some(Upper))
    }

    /// Sets S to alpha * transpose(T) * T + beta * S, for the lower half of T.
    fn cudaF_sy_add_tr2 / cudaD_sy_add_tr2(
        Gr: dim3, Bl: dim3, alpha: Real, beta: Real, T: *const Real, tdim: MatrixDim, S: *mut Real, sdim: MatrixDim
    ) {
        triangle::add_triangular_square(S.of(sdim)?, alpha, T.of(tdim)?, beta)
    }
}
