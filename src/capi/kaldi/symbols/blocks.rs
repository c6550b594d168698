//! Matrices that are made of blocks, and batches of matrices.

use super::prelude::*;

symbols! {
    /// Adds alpha times each block of src, or its transpose, to dst.
    fn cudaF_add_mat_blocks / cudaD_add_mat_blocks(
        Gr: dim3, Bl: dim3, alpha: Real, src: *const Real, num_row_blocks: c_int, num_col_blocks: c_int,
        dst: *mut Real, d: MatrixDim, src_stride: c_int, A_trans: Flag
    ) {
        let (rows, cols) = Transpose::from(A_trans).apply(d.rows, d.cols);
        let src = src.shaped(rows * num_row_blocks, cols * num_col_blocks, src_stride)?;
        groups::add_blocks(dst.of(d)?, alpha, src, A_trans.into())
    }

    /// Adds alpha * src to each block of dst.
    fn cudaF_add_mat_repeated / cudaD_add_mat_repeated(
        Gr: dim3, Bl: dim3, alpha: Real, src: *const Real, src_dim: MatrixDim, dst: *mut Real, dst_dim: MatrixDim
    ) {
        groups::add_to_blocks(dst.of(dst_dim)?, alpha, src.of(src_dim)?)
    }

    /// Sets data to alpha * A * B + beta * data, for a block-diagonal B or its transpose.
    fn cudaF_add_mat_blockmat / cudaD_add_mat_blockmat(
        Gr: dim3, Bl: dim3, data: *mut Real, d: MatrixDim, A: *const Real, A_num_rows: c_int, A_num_cols: c_int,
        A_row_stride: c_int, A_col_stride: c_int, B: *const CuBlockMatrixData, B_num_blocks: c_int, alpha: Real,
        beta: Real, B_trans: Flag
    ) {
        let (y, rows) = (data.of(d)?, 0..A_num_rows);
        let a = with_strides(A, (A_num_rows, A_num_cols), [A_row_stride, A_col_stride])?;
        check::apart(*y, [a.0])?;
        let blocks = Blocks::new(B, B_num_blocks)?;
        blocks.check_apart(y)?;
        let product = |at| {
            let Block { cells, rows: down, cols: across } = blocks.get(at, y.dtype())?;
            let (inner, cols) = if B_trans { (across, down) } else { (down, across) };
            check::apart(*y, [*cells])?;
            factor_block((*y, Transpose::No), rows.clone(), cols.clone())?;
            Ok((y.block(rows.clone(), cols), factor_block(a, rows.clone(), inner)?, *cells))
        };
        for_all(B_num_blocks, product, |(y, part, b)| gemm::gemm(y, alpha, part, a.1, b, B_trans.into(), beta))
    }

    /// Sets each block of the block-diagonal B to that part of alpha * C * D + beta * B.
    fn cudaF_block_add_mat_mat / cudaD_block_add_mat_mat(
        Gr: dim3, Bl: dim3, B: *mut CuBlockMatrixData, num_blocks: c_int, C: *const Real, C_num_cols: c_int,
        C_row_stride: c_int, C_col_stride: c_int, D: *const Real, D_row_stride: c_int, D_col_stride: c_int,
        alpha: Real, beta: Real
    ) {
        let blocks = Blocks::new(B.with_access(), num_blocks)?;
        let product = |at| {
            let Block { cells, rows, cols } = blocks.get(at, C.dtype())?;
            let c = with_strides(C, (rows.end, C_num_cols), [C_row_stride, C_col_stride])?;
            let d = with_strides(D, (C_num_cols, cols.end), [D_row_stride, D_col_stride])?;
            check::apart(*cells, [c.0, d.0])?;
            blocks.check_apart(cells)?;
            Ok((cells, (factor_block(c, rows, 0..C_num_cols)?, c.1), (factor_block(d, 0..C_num_cols, cols)?, d.1)))
        };
        for_all(num_blocks, product, |(y, c, d)| gemm::gemm(y, alpha, c.0, c.1, d.0, d.1, beta))
    }

    /// Overwrites each of num_mats outputs with its input. The six arrays are on the host. All matrices must
    /// lie where the first output does.
    fn cudaF_batched_copy_mats / cudaD_batched_copy_mats(
        num_mats: c_int, num_rows: *mut c_int, num_cols: *mut c_int, inputs: *mut *const Real, ldi: *mut c_int,
        outputs: *mut *mut Real, ldo: *mut c_int
    ) {
        let batch = Batch::new(num_mats, [num_rows, num_cols, ldo, ldi], [outputs, inputs])?;
        convert::copy_batch(num_mats, &|at| batch.get(at))
    }
}
