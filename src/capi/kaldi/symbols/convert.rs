//! Copies between types, and the symbols for integers.

use super::prelude::*;

symbols! {
    /// Overwrites mat_out with mat_in.
    fn cuda_copy_from_mat_ff<f32, f32> / cuda_copy_from_mat_fd<f32, f64>
        / cuda_copy_from_mat_df<f64, f32> / cuda_copy_from_mat_dd<f64, f64>(
        Gr: dim3, Bl: dim3, mat_out: *mut Real, mat_in: *const Other, d_out: MatrixDim, d_in: MatrixDim
    ) {
        convert::convert(mat_out.of(d_out)?, mat_in.of(d_in.cropped(d_out.rows, d_out.cols))?, Transpose::No)
    }

    /// Overwrites mat_out with the transpose of mat_in.
    fn cuda_copy_from_mat_ff_trans<f32, f32> / cuda_copy_from_mat_fd_trans<f32, f64>
        / cuda_copy_from_mat_df_trans<f64, f32> / cuda_copy_from_mat_dd_trans<f64, f64>(
        Gr: dim3, Bl: dim3, mat_out: *mut Real, mat_in: *const Other, d_out: MatrixDim, d_in: MatrixDim
    ) {
        convert::convert(mat_out.of(d_out)?, mat_in.of(d_in)?, Transpose::Yes)
    }

    /// Overwrites y with x.
    fn cublas_copy_kaldi_fd<f32, f64> / cublas_copy_kaldi_df<f64, f32>(
        Gr: c_int, Bl: c_int, n: c_int, x: *const Real, incx: c_int, y: *mut Other, incy: c_int
    ) {
        convert::convert(y.shaped(n, 1, incy)?, x.shaped(n, 1, incx)?, Transpose::No)
    }

    /// Overwrites v with the first dim cells of a column of mat.
    fn cudaF_copy_col_from_mat_fd<f32, f32> / cudaD_copy_col_from_mat_fd<f64, f32>
        / cudaF_copy_col_from_mat_df<f32, f64> / cudaD_copy_col_from_mat_df<f64, f64>(
        Gr: c_int, Bl: c_int, v: *mut Other, col: c_int, mat: *const Real, dmat: MatrixDim, dim: c_int
    ) {
        let column = factor_block((mat.of(dmat)?, Transpose::No), 0..dim, col..col + 1)?;
        convert::convert(v.column(dim)?, column, Transpose::No)
    }

    /// Overwrites mat with `value`.
    fn cuda_int32_set_const(Gr: dim3, Bl: dim3, mat: *mut c_int, value: Signed, d: MatrixDim) {
        convert::ramp(mat.of(d)?, 0, value.into(), 0)
    }

    /// Adds `value` to mat.
    fn cuda_int32_add(Gr: dim3, Bl: dim3, mat: *mut c_int, value: Signed, d: MatrixDim) {
        convert::ramp(mat.of(d)?, 1, value.into(), 0)
    }

    /// Overwrites data[i] with base + i.
    fn cuda_int32_sequence(Gr: dim3, Bl: dim3, data: *mut c_int, length: c_int, base: Signed) {
        convert::ramp(data.row(length)?, 0, base.into(), 1)
    }

    /// Overwrites dest with 1 where src > 0, else 0.
    fn cuda_compress_uint8_sign(
        Gr: dim3, Bl: dim3, src: *const f32, dim: MatrixDim, dest: *mut u8, dest_stride: c_int
    ) {
        convert::signs(dest.like(dim, dest_stride)?, src.of(dim)?)
    }

    /// Overwrites dest with inv_scale * src, rounded to even. Without bounds_check, what does not fit wraps.
    fn cuda_compress_int8(
        Gr: dim3, Bl: dim3, src: *const f32, dim: MatrixDim, dest: *mut i8, dest_stride: c_int, inv_scale: f32,
        bounds_check: bool
    ) {
        let dest = dest.of(in_bytes(dim, dest_stride, Quantum::I8))?;
        convert::quantize(dest, Quantum::I8, src.of(dim)?, inv_scale, bounds_check)
    }

    /// Overwrites dest with scale * src.
    fn cuda_uncompress_int8(
        Gr: dim3, Bl: dim3, dest: *mut f32, dim: MatrixDim, src: *const i8, src_stride: c_int, scale: f32
    ) {
        convert::dequantize(dest.of(dim)?, src.of(in_bytes(dim, src_stride, Quantum::I8))?, Quantum::I8, scale)
    }

    /// As `cuda_compress_int8`.
    fn cuda_compress_uint8(
        Gr: dim3, Bl: dim3, src: *const f32, dim: MatrixDim, dest: *mut u8, dest_stride: c_int, inv_scale: f32,
        bounds_check: bool
    ) {
        let dest = dest.of(in_bytes(dim, dest_stride, Quantum::U8))?;
        convert::quantize(dest, Quantum::U8, src.of(dim)?, inv_scale, bounds_check)
    }

    /// Overwrites dest with scale * src.
    fn cuda_uncompress_uint8(
        Gr: dim3, Bl: dim3, dest: *mut f32, dim: MatrixDim, src: *const u8, src_stride: c_int, scale: f32
    ) {
        convert::dequantize(dest.of(dim)?, src.of(in_bytes(dim, src_stride, Quantum::U8))?, Quantum::U8, scale)
    }

    /// As `cuda_compress_int8`.
    fn cuda_compress_int16(
        Gr: dim3, Bl: dim3, src: *const f32, dim: MatrixDim, dest: *mut i16, dest_stride: c_int, inv_scale: f32,
        bounds_check: bool
    ) {
        let dest = dest.of(in_bytes(dim, dest_stride, Quantum::I16))?;
        convert::quantize(dest, Quantum::I16, src.of(dim)?, inv_scale, bounds_check)
    }

    /// Overwrites dest with scale * src.
    fn cuda_uncompress_int16(
        Gr: dim3, Bl: dim3, dest: *mut f32, dim: MatrixDim, src: *const i16, src_stride: c_int, scale: f32
    ) {
        convert::dequantize(dest.of(dim)?, src.of(in_bytes(dim, src_stride, Quantum::I16))?, Quantum::I16, scale)
    }

    /// As `cuda_compress_int8`.
    fn cuda_compress_uint16(
        Gr: dim3, Bl: dim3, src: *const f32, dim: MatrixDim, dest: *mut u16, dest_stride: c_int, inv_scale: f32,
        bounds_check: bool
    ) {
        let dest = dest.of(in_bytes(dim, dest_stride, Quantum::U16))?;
        convert::quantize(dest, Quantum::U16, src.of(dim)?, inv_scale, bounds_check)
    }

    /// Overwrites dest with scale * src.
    fn cuda_uncompress_uint16(
        Gr: dim3, Bl: dim3, dest: *mut f32, dim: MatrixDim, src: *const u16, src_stride: c_int, scale: f32
    ) {
        convert::dequantize(dest.of(dim)?, src.of(in_bytes(dim, src_stride, Quantum::U16))?, Quantum::U16, scale)
    }

    /// A barrier between the blocking streams of this thread's device, if it has one.
    fn cuda_legacy_noop() {
        order_streams()
    }
}
