//! ml-rust-cuda's symbols, `<rekern/mats.h>`. Every pointer is host memory.

use super::report;
use crate::element::Element;
use crate::error::Result;
use crate::operand::{Layout, Operand, Place};
use crate::ops::{elementwise, gemm, reduce, transpose};

/// The multiple that the crate pads matrices to. These functions need no padding.
#[unsafe(no_mangle)]
pub static SUB_MATRIX_DIM: usize = 32;

/// The block length of the crate's vector kernels. These functions take any length.
#[unsafe(no_mangle)]
pub static SUB_VECTOR_LEN: usize = 256;

/// One call of a symbol. Holding it is the proof that the call's pointers are valid.
struct Call;

impl Call {
    /// Runs a symbol's body, and passes a failure to the handler.
    ///
    /// # Safety
    /// Each pointer that `body` turns into an operand must be valid for the shape given with it.
    unsafe fn run(symbol: &'static str, body: impl FnOnce(Self) -> Result<()>) {
        report::guard_legacy(symbol, || Place::Host, || body(Self));
    }

    fn matrix<T: Element>(
        &self,
        name: &'static str,
        data: *const T,
        rows: usize,
        cols: usize,
    ) -> Result<Operand> {
        let layout = Layout { rows, cols, stride: cols };
        // SAFETY: the promise made to `run`.
        unsafe { Operand::new(name, data.cast_mut().cast(), layout, T::DTYPE, Place::Host) }
    }

    fn row<T: Element>(&self, name: &'static str, data: *const T, len: usize) -> Result<Operand> {
        self.matrix(name, data, 1, len)
    }
}

macro_rules! export {
    (|$call:ident| $($(#[$doc:meta])* fn $name:ident $parameters:tt $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $name $parameters {
            // SAFETY: as for the original, each pointer must be valid for the sizes beside it.
            unsafe { Call::run(stringify!($name), |$call| $body) }
        }
    )*};
}

/// Whether each value of a is identical to that of b or less than 1e-5 from it. NaN equals nothing.
/// A refused call gives false.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eq_mats(a: *const f32, b: *const f32, len: usize) -> bool {
    let mut close = 0_i32;
    let compare = |call: Call| {
        let close = call.row("result", (&raw mut close).cast_const(), 1)?;
        reduce::row_close(close, call.row("a", a, len)?, call.row("b", b, len)?, 1e-5, 0.0)
    };
    // SAFETY: as for the original, both pointers must be valid for `len` values.
    unsafe { Call::run("eq_mats", compare) };
    close == 1
}

export! {
    |call|

    /// Overwrites out with a + b. out may be a or b.
    fn add_mats(a: *const f32, b: *const f32, out: *mut f32, len: usize) {
        let out = call.row("out", out, len)?;
        elementwise::add(out, 1.0, call.row("a", a, len)?, 1.0, call.row("b", b, len)?)
    }

    /// Overwrites out with scalar * x. out may be x.
    fn mul_scalar_mat(scalar: f32, x: *const f32, out: *mut f32, len: usize) {
        elementwise::affine(call.row("out", out, len)?, call.row("x", x, len)?, scalar.into(), 0.0)
    }

    /// Overwrites out (a_rows x b_cols) with the product of a and b, where a_cols = b_rows. A
    /// large one initialises CUDA and runs on the GPU, if there is one; if that fails, on the CPU.
    fn mul_mats(
        a: *const f32, a_rows: usize, a_cols: usize,
        b: *const f32, b_rows: usize, b_cols: usize,
        out: *mut f32
    ) {
        let (a, b) = (call.matrix("a", a, a_rows, a_cols)?, call.matrix("b", b, b_rows, b_cols)?);
        gemm::fastest_product(call.matrix("out", out, a_rows, b_cols)?, a, b)
    }

    /// Overwrites out (cols x rows) with the transpose of x (rows x cols).
    fn transpose_mat(x: *const f32, rows: usize, cols: usize, out: *mut f32) {
        transpose::transpose(call.matrix("out", out, cols, rows)?, call.matrix("x", x, rows, cols)?)
    }

    /// Overwrites *out with the dot product of a and b.
    fn dot_vecs(a: *const f32, b: *const f32, out: *mut f32, len: usize) {
        reduce::row_dot(call.row("out", out, 1)?, call.row("a", a, len)?, call.row("b", b, len)?)
    }

    /// Overwrites *out with sum(|x|^p), whose root is left to the caller, or with max |x| if p is
    /// infinite.
    fn p_norm_vec(x: *const f32, p: f32, out: *mut f32, len: usize) {
        let (out, x) = (call.row("out", out, 1)?, call.row("x", x, len)?);
        if p.is_infinite() {
            reduce::row_norm(out, x, f64::INFINITY)
        } else {
            reduce::row_power_sum(out, x, p.into())
        }
    }
}
