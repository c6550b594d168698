//! Matrices in compressed sparse rows.

use super::prelude::*;

symbols! {
    /// Overwrites the cells of mat for which the sparse matrix has an entry.
    fn cuda_copy_from_smat_ff<f32, f32> / cuda_copy_from_smat_fd<f32, f64>
        / cuda_copy_from_smat_df<f64, f32> / cuda_copy_from_smat_dd<f64, f64>(
        Gr: dim3, Bl: dim3, mat: *mut Real, d: MatrixDim, row_ptr: *const c_int, col_idx: *const c_int,
        val: *const Other
    ) {
        sparse::to_dense(mat.of(d)?, csr(d.rows, row_ptr, col_idx, val)?, Transpose::No, Update::Assign)
    }

    /// Overwrites the cells of mat for which the sparse matrix's transpose has an entry.
    fn cuda_copy_from_smat_ff_trans<f32, f32> / cuda_copy_from_smat_fd_trans<f32, f64>
        / cuda_copy_from_smat_df_trans<f64, f32> / cuda_copy_from_smat_dd_trans<f64, f64>(
        Gr: dim3, Bl: dim3, mat: *mut Real, d: MatrixDim, row_ptr: *const c_int, col_idx: *const c_int,
        val: *const Other
    ) {
        sparse::to_dense(mat.of(d)?, csr(d.cols, row_ptr, col_idx, val)?, Transpose::Yes, Update::Assign)
    }

    /// Adds alpha times the sparse matrix to mat.
    fn cudaF_add_smat / cudaD_add_smat(
        Gr: dim3, Bl: dim3, mat: *mut Real, d: MatrixDim, alpha: Real, row_ptr: *const c_int, col_idx: *const c_int,
        val: *const Real
    ) {
        sparse::to_dense(mat.of(d)?, csr(d.rows, row_ptr, col_idx, val)?, Transpose::No, Update::Add(alpha))
    }

    /// Adds alpha times the sparse matrix's transpose to mat.
    fn cudaF_add_smat_trans / cudaD_add_smat_trans(
        Gr: dim3, Bl: dim3, mat: *mut Real, d: MatrixDim, alpha: Real, row_ptr: *const c_int, col_idx: *const c_int,
        val: *const Real
    ) {
        sparse::to_dense(mat.of(d)?, csr(d.cols, row_ptr, col_idx, val)?, Transpose::Yes, Update::Add(alpha))
    }

    /// Overwrites trace_vec with each entry's term of the trace of mat times the sparse matrix.
    fn cudaF_trace_mat_smat / cudaD_trace_mat_smat(
        Gr: dim3, Bl: dim3, mat: *const Real, d: MatrixDim, row_ptr: *const c_int, col_idx: *const c_int,
        val: *const Real, trace_vec: *mut Real
    ) {
        let x = csr(d.cols, row_ptr, col_idx, val)?;
        sparse::entry_products(trace_vec.column(x.values.rows())?, mat.of(d)?, x, Transpose::Yes)
    }

    /// As `trace_mat_smat`, for the sparse matrix's transpose.
    fn cudaF_trace_mat_smat_trans / cudaD_trace_mat_smat_trans(
        Gr: dim3, Bl: dim3, mat: *const Real, d: MatrixDim, row_ptr: *const c_int, col_idx: *const c_int,
        val: *const Real, trace_vec: *mut Real
    ) {
        let x = csr(d.rows, row_ptr, col_idx, val)?;
        sparse::entry_products(trace_vec.column(x.values.rows())?, mat.of(d)?, x, Transpose::No)
    }

    /// Overwrites the entries of row i of the output with those of row row_indexes[i] of the input.
    fn cudaF_select_rows / cudaD_select_rows(
        Gr: dim3, Bl: dim3, out_row_ptr: *const c_int, out_col_idx: *mut c_int, out_val: *mut Real,
        row_indexes: *const c_int, num_selected_rows: c_int, in_row_ptr: *const c_int, in_col_idx: *const c_int,
        in_val: *const Real
    ) {
        let (rows, starts) = (row_indexes.column(num_selected_rows)?, out_row_ptr.column(num_selected_rows + 1)?);
        let x = csr(reach(rows, in_val)?, in_row_ptr, in_col_idx, in_val)?;
        let len = entries(starts, out_val.with_access())?;
        sparse::select_rows(starts, [out_col_idx.column(len)?, out_val.column(len)?], x, rows)
    }
}
