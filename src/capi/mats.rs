//! ml-rust-cuda's symbols, `<rekern/mats.h>`. Every pointer is host memory.

use super::boundary::legacy::{Call, Pointers, legacy_symbols};
use crate::base::allocate;
use crate::base::element::Element;
use crate::base::error::{ErrorKind, Result};
use crate::base::operand::{Layout, Operand, Output};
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

/// A parameter's name, its pointer and its shape.
type Array<Pointer> = (&'static str, Pointer, Layout);

/// Runs an operation on the caller's memory or, where that is unaligned or overlaps, on copies. The
/// original copies everything to a GPU and back, so it takes such operands.
fn compute<T: Element + Default, const N: usize>(
    call: &Call,
    out: Array<*mut T>,
    inputs: [Array<*const f32>; N],
    operation: impl Fn(Output, [Operand; N]) -> Result<()>,
) -> Result<()> {
    let on = |to: *mut T, from: [*const f32; N]| {
        let to = call.output(out.0, to, out.2)?;
        let mut operands = [*to; N];
        for ((operand, data), (name, _, layout)) in operands.iter_mut().zip(from).zip(inputs) {
            *operand = call.input(name, data, layout)?;
        }
        operation(to, operands)
    };
    let is_null = out.1.is_null() || inputs.iter().any(|input| input.1.is_null());
    let is_aligned = out.1.is_aligned() && inputs.iter().all(|input| input.1.is_aligned());
    match on(out.1, inputs.map(|input| input.1)) {
        Err(error) if !is_null && (error.kind() == ErrorKind::Overlap || !is_aligned) => {}
        result => return result,
    }
    let len = |layout: Layout| layout.span().unwrap_or(usize::MAX);
    let (mut result, mut copies) =
        (allocate::filled(len(out.2), T::default())?, [const { Vec::new() }; N]);
    for (copy, (_, data, layout)) in copies.iter_mut().zip(inputs) {
        *copy = allocate::reserved(len(layout))?;
        // SAFETY: the call's pointers are valid for their shapes.
        copy.extend((0..len(layout)).map(|cell| unsafe { data.add(cell).read_unaligned() }));
    }
    on(result.as_mut_ptr(), copies.each_ref().map(|copy| copy.as_ptr()))?;
    // SAFETY: as above.
    unsafe {
        out.1
            .cast::<u8>()
            .copy_from_nonoverlapping(result.as_ptr().cast(), size_of_val(&result[..]))
    };
    Ok(())
}

/// Whether each value of a is identical to that of b or less than 1e-5 from it. NaN equals nothing.
/// A refused call gives false.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eq_mats(a: *const f32, b: *const f32, len: usize) -> bool {
    let mut close = 0_i32;
    let compare = |call: &Call| {
        let (result, inputs) =
            (("result", &raw mut close, row(1)), [("a", a, row(len)), ("b", b, row(len))]);
        compute(call, result, inputs, |result, [a, b]| reduce::row_close(result, a, b, 1e-5, 0.0))
    };
    // SAFETY: as for the original, both pointers must be valid for `len` values.
    unsafe { Call::run("eq_mats", Pointers::OnHost, || false, compare) };
    close == 1
}

legacy_symbols! {
    OnHost, |call|

    /// Overwrites out with a + b.
    fn add_mats(a: *const f32, b: *const f32, out: *mut f32, len: usize) {
        let inputs = [("a", a, row(len)), ("b", b, row(len))];
        compute(call, ("out", out, row(len)), inputs, |out, [a, b]| elementwise::add(out, 1.0, a, 1.0, b))
    }

    /// Overwrites out with scalar * x.
    fn mul_scalar_mat(scalar: f32, x: *const f32, out: *mut f32, len: usize) {
        let scale = |out: Output, [x]: [Operand; 1]| elementwise::affine(out, x, scalar.into(), 0.0);
        compute(call, ("out", out, row(len)), [("x", x, row(len))], scale)
    }

    /// Overwrites out (a_rows x b_cols) with the product of a and b, where a_cols = b_rows. A
    /// large one initialises CUDA and runs on the GPU, if there is one; if that fails, on the CPU.
    fn mul_mats(
        a: *const f32, a_rows: usize, a_cols: usize,
        b: *const f32, b_rows: usize, b_cols: usize,
        out: *mut f32
    ) {
        let inputs = [("a", a, Layout::packed(a_rows, a_cols)), ("b", b, Layout::packed(b_rows, b_cols))];
        let out = ("out", out, Layout::packed(a_rows, b_cols));
        compute(call, out, inputs, |out, [a, b]| gemm::fastest_product(out, a, b))
    }

    /// Overwrites out (cols x rows) with the transpose of x (rows x cols).
    fn transpose_mat(x: *const f32, rows: usize, cols: usize, out: *mut f32) {
        let (out, x) = (("out", out, Layout::packed(cols, rows)), ("x", x, Layout::packed(rows, cols)));
        compute(call, out, [x], |out, [x]| transpose::transpose(out, x))
    }

    /// Overwrites *out with the dot product of a and b.
    fn dot_vecs(a: *const f32, b: *const f32, out: *mut f32, len: usize) {
        let inputs = [("a", a, row(len)), ("b", b, row(len))];
        compute(call, ("out", out, row(1)), inputs, |out, [a, b]| reduce::row_dot(out, a, b))
    }

    /// Overwrites *out with sum(|x|^p), whose root is left to the caller, or with max |x| if p is
    /// infinite.
    fn p_norm_vec(x: *const f32, p: f32, out: *mut f32, len: usize) {
        compute(call, ("out", out, row(1)), [("x", x, row(len))], |out, [x]| {
            if p.is_infinite() {
                reduce::row_norm(out, x, f64::INFINITY)
            } else {
                reduce::row_power_sum(out, x, p.into())
            }
        })
    }
}
