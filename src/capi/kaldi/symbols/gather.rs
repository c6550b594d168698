//! Rows, columns and cells that indices or pointers name.

use super::prelude::*;

symbols! {
    /// Overwrites row i of dst with row reorder[i] of src, or with 0 if that is negative.
    fn cudaF_copy_rows / cudaD_copy_rows(
        Gr: dim3, Bl: dim3, dst: *mut Real, src: *const Real, reorder: *const c_int, dst_dim: MatrixDim,
        src_stride: c_int
    ) {
        gather::from_picked(dst.of(dst_dim)?, src.picked(src_stride, reorder, dst_dim)?, Update::Assign)
    }

    /// Adds alpha times row reorder[i] of src to row i of dst, unless that is negative.
    fn cudaF_add_rows / cudaD_add_rows(
        Gr: dim3, Bl: dim3, alpha: Real, dst: *mut Real, src: *const Real, reorder: *const c_int,
        dst_dim: MatrixDim, src_stride: c_int
    ) {
        gather::from_picked(dst.of(dst_dim)?, src.picked(src_stride, reorder, dst_dim)?, Update::Add(alpha))
    }

    /// Multiplies row i of dst by row reorder[i] of src, unless that is negative.
    fn cudaF_mul_rows / cudaD_mul_rows(
        Gr: dim3, Bl: dim3, dst: *mut Real, src: *const Real, reorder: *const c_int, dst_dim: MatrixDim,
        src_stride: c_int
    ) {
        gather::from_picked(dst.of(dst_dim)?, src.picked(src_stride, reorder, dst_dim)?, Update::Multiply)
    }

    /// Overwrites row i of dst with the row at src[i], or with 0 if that is NULL.
    fn cudaF_copy_rows_direct / cudaD_copy_rows_direct(
        Gr: dim3, Bl: dim3, dst: *mut Real, src: *const *const Real, dst_dim: MatrixDim
    ) {
        gather::from_picked(dst.of(dst_dim)?, src.pointed_to(dst_dim)?, Update::Assign)
    }

    /// Adds alpha times the row at src[i] to row i of dst, unless that is NULL.
    fn cudaF_add_rows_direct / cudaD_add_rows_direct(
        Gr: dim3, Bl: dim3, alpha: Real, dst: *mut Real, src: *const *const Real, dst_dim: MatrixDim
    ) {
        gather::from_picked(dst.of(dst_dim)?, src.pointed_to(dst_dim)?, Update::Add(alpha))
    }

    /// Adds alpha times row i of src to row reorder[i] of dst, unless that is negative.
    fn cudaF_add_to_rows / cudaD_add_to_rows(
        Gr: dim3, Bl: dim3, alpha: Real, dst: *mut Real, src: *const Real, reorder: *const c_int,
        src_dim: MatrixDim, dst_stride: c_int
    ) {
        gather::to_picked(dst.picked(dst_stride, reorder, src_dim)?, src.of(src_dim)?, Update::Add(alpha))
    }

    /// Overwrites the row at dst[i] with row i of src, unless that is NULL.
    fn cudaF_copy_to_rows_direct / cudaD_copy_to_rows_direct(
        Gr: dim3, Bl: dim3, dst: *const *mut Real, src: *const Real, src_dim: MatrixDim
    ) {
        gather::to_picked(dst.pointed_to(src_dim)?, src.of(src_dim)?, Update::Assign)
    }

    /// Adds alpha times row i of src to the row at dst[i], unless that is NULL.
    fn cudaF_add_to_rows_direct / cudaD_add_to_rows_direct(
        Gr: dim3, Bl: dim3, alpha: Real, dst: *const *mut Real, src: *const Real, src_dim: MatrixDim
    ) {
        gather::to_picked(dst.pointed_to(src_dim)?, src.of(src_dim)?, Update::Add(alpha))
    }

    /// Overwrites row i of y with row copy_from[i] of x. Of d_in, only the stride counts.
    fn cudaF_randomize / cudaD_randomize(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, copy_from: *const c_int, d_out: MatrixDim, d_in: MatrixDim
    ) {
        check::in_range(copy_from.column(d_out.rows)?, 1 << 31)?;
        gather::from_picked(y.of(d_out)?, x.picked(d_in.stride, copy_from, d_out)?, Update::Assign)
    }

    /// Overwrites dst with the rows of src from row_start to just before row_end, each number clamped.
    fn cudaF_mat_copy_range_clamped / cudaD_mat_copy_range_clamped(
        row_start: Signed, row_end: Signed, num_cols: c_int, src: *const Real, lds: c_int, clamp_low: c_int,
        clamp_high: c_int, dst: *mut Real, ldd: c_int
    ) {
        let rows = size("row_end - row_start", i64::from(row_end) - i64::from(row_start))?;
        size("clamp_high - clamp_low", clamp_high as i64 - clamp_low as i64)?;
        let (dst, src) = (dst.shaped(rows, num_cols, ldd)?, src.shaped(clamp_high + 1, num_cols, lds)?);
        gather::clamped_rows(dst, src, row_start.into(), clamp_low..=clamp_high)
    }

    /// Overwrites row i of y with the rows i + off[k] of x side by side, clamped to the rows of x.
    fn cudaF_splice / cudaD_splice(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, off: *const c_int, d_out: MatrixDim, d_in: MatrixDim
    ) {
        gather::splice(y.of(d_out)?, x.of(d_in)?, off.column(d_out.cols.div_ceil(d_in.cols.max(1)))?)
    }

    /// Overwrites column j of dst with column reorder[j] of src, or with 0 if that is negative.
    fn cudaF_copy_cols / cudaD_copy_cols(
        Gr: dim3, Bl: dim3, dst: *mut Real, src: *const Real, reorder: *const c_int, dst_dim: MatrixDim,
        src_stride: c_int
    ) {
        let reorder = reorder.column(dst_dim.cols)?;
        let src = src.shaped(dst_dim.rows, reach(reorder, src)?, src_stride)?;
        gather::from_picked_cols(dst.of(dst_dim)?, src, reorder, Update::Assign)
    }

    /// Adds column reorder[j] of src to column j of dst, unless that is negative.
    fn cudaF_add_cols / cudaD_add_cols(
        Gr: dim3, Bl: dim3, dst: *mut Real, src: *const Real, reorder: *const c_int, dst_dim: MatrixDim,
        src_stride: c_int
    ) {
        let reorder = reorder.column(dst_dim.cols)?;
        let src = src.shaped(dst_dim.rows, reach(reorder, src)?, src_stride)?;
        gather::from_picked_cols(dst.of(dst_dim)?, src, reorder, Update::Add(1.0))
    }

    /// Overwrites column j of y with column copy_from[j] of x, or with +inf if x has no such column.
    fn cudaF_copy / cudaD_copy(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, copy_from: *const c_int, d_out: MatrixDim, d_in: MatrixDim
    ) {
        let x = x.of(first_rows(d_in, d_out.rows))?;
        gather::gather_cols(y.of(d_out)?, x, copy_from.column(d_out.cols)?, f64::INFINITY)
    }

    /// Overwrites output with the cells of data that the pairs of a row and a column name.
    fn cudaF_matrix_lookup / cudaD_matrix_lookup(
        Gr: dim3, Bl: dim3, data: *const Real, dim: MatrixDim, indices: *const Int32Pair, indices_size: c_int,
        output: *mut Real
    ) {
        let [rows, cols] = coordinates(indices.pairs(indices_size)?);
        cells::look_up(output.column(indices_size)?, data.of(dim)?, Transpose::No, Some(rows), cols)
    }

    /// Overwrites data[i] with column elements[i] of row i of src_mat, or of its transpose.
    fn cudaF_vector_copy_elements / cudaD_vector_copy_elements(
        Gr: dim3, Bl: dim3, data: *mut Real, dim: c_int, src_mat: *const Real, mat_stride: c_int, transpose: bool,
        elements: *const c_int
    ) {
        let elements = elements.column(dim)?;
        let (rows, cols) = Transpose::from(transpose).apply(dim, reach(elements, src_mat)?);
        let src = src_mat.reached(rows, cols, mat_stride)?;
        cells::look_up(data.column(dim)?, src, transpose.into(), None, elements)
    }

    /// Adds alpha times each element's weight to its cell of data.
    fn cudaF_matrix_add_elements / cudaD_matrix_add_elements(
        Gr: dim3, Bl: dim3, data: *mut Real, dim: MatrixDim, alpha: Real, x: *mut Element,
        num_elements: c_int
    ) {
        let (weights, at) = elements(x.with_access(), num_elements)?;
        cells::add(data.of(dim)?, alpha, weights, at)
    }

    /// Adds alpha * x[k] to the cell of data that indices[k] names, for s values.
    fn cudaF_matrix_add_indexed_values / cudaD_matrix_add_indexed_values(
        Gr: dim3, Bl: dim3, dim: MatrixDim, alpha: Real, indices: *const Int32Pair, x: *const Real, s: c_int,
        data: *mut Real
    ) {
        cells::add(data.of(dim)?, alpha, x.column(s)?, coordinates(indices.pairs(s)?))
    }

    /// Adds alpha to column elements[i] of row i of mat, unless that is negative.
    fn cudaF_matrix_add_to_elements / cudaD_matrix_add_to_elements(
        Gr: dim3, Bl: dim3, alpha: Real, mat: *mut Real, dim: MatrixDim, elements: *const c_int
    ) {
        cells::add_in_each_row(mat.of(dim)?, alpha, elements.column(dim.rows)?)
    }

    /// For the cell p in column vec_tgt[i] of row i, overwrites vec_log_post[i] with ln(max(p, 1e-20)),
    /// and p with p - 1.
    fn cudaF_diff_xent / cudaD_diff_xent(
        Gr: dim3, Bl: dim3, vec_tgt: *const c_int, mat_net_out: *mut Real, vec_log_post: *mut Real, d: MatrixDim
    ) {
        let (log_probs, floor) = (vec_log_post.column(d.rows)?, mat_net_out.dtype().round(1e-20));
        cells::cross_entropy_step(mat_net_out.of(d)?, log_probs, vec_tgt.column(d.rows)?, floor)
    }

    /// Over s elements, overwrites t[0] with the sum of weight * ln z and t[1] with that of the weights,
    /// and adds weight / z to z2.
    fn cudaF_comp_obj_deriv / cudaD_comp_obj_deriv(
        Gr: dim3, Bl: dim3, x: *mut Element, s: c_int, z: *const Real, d: MatrixDim, z2: *mut Real,
        d2: MatrixDim, t: *mut Real
    ) {
        let (weights, at) = elements(x.with_access(), s)?;
        cells::log_likelihood(t.row(2)?, z2.of(d2)?, z.of(d)?, weights, at)
    }
}
