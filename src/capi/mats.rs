//! ml-rust-cuda's symbols, `<rekern/mats.h>`. Every pointer is host memory.

use super::boundary::legacy::{Call, Pointers, export};
use crate::base::operand::Layout;
use crate::ops::{elementwise, gemm, reduce, transpose};

/// The multiple that the crate pads matrices to. These functions need no padding.
#[unsafe(no_mangle)]
pub static SUB_MATRIX_DIM: usize = 32;

/// The block length of the crate's vector kernels. These functions take any length.
#[unsafe(no_mangle)]
pub static SUB_VECTOR_LEN: usize = 256;

fn row(len: usize) -> Layout {
    Layout::packed(1, len)
}

/// Whether each value of a is identical to that of b or less than 1e-5 from it. NaN equals nothing.
/// A refused call gives false.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eq_mats(a: *const f32, b: *const f32, len: usize) -> bool {
    let mut close = 0_i32;
    let compare = |call: &Call| {
        let close = call.output("result", &raw mut close, row(1))?;
        reduce::row_close(
            close,
            call.input("a", a, row(len))?,
            call.input("b", b, row(len))?,
            1e-5,
            0.0,
        )
    };
    // SAFETY: as for the original, both pointers must be valid for `len` values.
    unsafe { Call::run("eq_mats", Pointers::OnHost, || false, compare) };
    close == 1
}

export! {
    OnHost, |call|

    /// Overwrites out with a + b. out may be a or b.
    fn add_mats(a: *const f32, b: *const f32, out: *mut f32, len: usize) {
        let out = call.output("out", out, row(len))?;
        elementwise::add(out, 1.0, call.input("a", a, row(len))?, 1.0, call.input("b", b, row(len))?)
    }

    /// Overwrites out with scalar * x. out may be x.
    fn mul_scalar_mat(scalar: f32, x: *const f32, out: *mut f32, len: usize) {
        let out = call.output("out", out, row(len))?;
        elementwise::affine(out, call.input("x", x, row(len))?, scalar.into(), 0.0)
    }

    /// Overwrites out (a_rows x b_cols) with the product of a and b, where a_cols = b_rows. A
    /// large one initialises CUDA and runs on the GPU, if there is one; if that fails, on the CPU.
    fn mul_mats(
        a: *const f32, a_rows: usize, a_cols: usize,
        b: *const f32, b_rows: usize, b_cols: usize,
        out: *mut f32
    ) {
        let a = call.input("a", a, Layout::packed(a_rows, a_cols))?;
        let b = call.input("b", b, Layout::packed(b_rows, b_cols))?;
        gemm::fastest_product(call.output("out", out, Layout::packed(a_rows, b_cols))?, a, b)
    }

    /// Overwrites out (cols x rows) with the transpose of x (rows x cols).
    fn transpose_mat(x: *const f32, rows: usize, cols: usize, out: *mut f32) {
        let out = call.output("out", out, Layout::packed(cols, rows))?;
        transpose::transpose(out, call.input("x", x, Layout::packed(rows, cols))?)
    }

    /// Overwrites *out with the dot product of a and b.
    fn dot_vecs(a: *const f32, b: *const f32, out: *mut f32, len: usize) {
        let out = call.output("out", out, row(1))?;
        reduce::row_dot(out, call.input("a", a, row(len))?, call.input("b", b, row(len))?)
    }

    /// Overwrites *out with sum(|x|^p), whose root is left to the caller, or with max |x| if p is
    /// infinite.
    fn p_norm_vec(x: *const f32, p: f32, out: *mut f32, len: usize) {
        let (out, x) = (call.output("out", out, row(1))?, call.input("x", x, row(len))?);
        if p.is_infinite() {
            reduce::row_norm(out, x, f64::INFINITY)
        } else {
            reduce::row_power_sum(out, x, p.into())
        }
    }
}
