//! Operations where each output cell depends on the same cell of each input.

mod table;

pub(crate) use table::operations;

use super::dispatch::Convert;
use super::{check, convert, dispatch};
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output, Place};
use crate::base::settings::Transpose;
use crate::cpu::engines::map::{self, Formula};
pub use crate::cpu::kernels::formulas;
use crate::cpu::platform::float_mode::{self, Rounding};
use formulas::*;

// The table's types are the Rust API's. Here an operand's type is a tag.
type ViewMut<'a> = Output<'a>;
type View<'a> = Operand<'a>;

macro_rules! checked_functions {
    ($(
        $(#[$doc:meta])*
        fn $name:ident / $export:ident<$($generic:ident: $bound:ident),*>(
            $($argument:ident: $kind:ident $(<$element:ident>)?),*
        ) $(, $fast_path:ident)? = $body:expr;
    )*) => {$(
        #[inline(always)]
        pub fn $name($($argument: $kind),*) -> Result<()> {
            $body
        }
    )*};
}

operations!(checked_functions);

/// `y = formula(inputs, scalars)`, on the back end that holds `y`.
#[inline(always)]
pub fn map<F: Formula<N, K>, const N: usize, const K: usize>(
    formula: F,
    y: Output,
    inputs: [Operand; N],
    scalars: [f64; K],
) -> Result<()> {
    check_inputs(*y, inputs, F::BROADCASTS)?;
    run(formula, y, inputs, scalars)
}

#[inline(always)]
fn check_inputs<const N: usize>(y: Operand, inputs: [Operand; N], broadcasts: bool) -> Result<()> {
    if !broadcasts {
        return check::same_shape(y, inputs);
    }
    check::floats([y])?;
    for input in inputs {
        check::alike([y, input])?;
        check::broadcasts(input, y.rows(), y.cols())?;
    }
    check::apart_or_same(y, inputs)
}

#[inline(always)]
fn run<F: Formula<N, K>, const N: usize, const K: usize>(
    formula: F,
    y: Output,
    inputs: [Operand; N],
    scalars: [f64; K],
) -> Result<()> {
    if y.place() == Place::Cuda {
        #[cfg(feature = "cuda")]
        // SAFETY: each formula has a kernel of its name, with as many inputs and scalars.
        return unsafe { crate::cuda::plans::map::map(F::NAME, *y, &inputs, &scalars) };
        #[cfg(not(feature = "cuda"))]
        return Err(crate::base::error::no_cuda(y.name()));
    }
    let rounding = if F::COSTLY { Rounding::ToNearest } else { Rounding::Callers };
    float_mode::with(
        rounding,
        #[inline(always)]
        || {
            match y.dtype() {
                DType::F32 => {
                    map::map::<f32, F, N, K>(formula, y.into(), inputs.convert(), scalars)
                }
                DType::F64 => {
                    map::map::<f64, F, N, K>(formula, y.into(), inputs.convert(), scalars)
                }
                other @ (DType::I32 | DType::I64 | DType::Byte) => {
                    return Err(check::no_float(y.name(), other));
                }
            }
            Ok(())
        },
    )
}

#[inline(always)]
fn copy_bits(y: Output, x: Operand) -> Result<()> {
    check::alike([*y, x])?;
    map(Identity, y.as_floats(), [x.as_floats()], [])
}

/// Adding -0 changes nothing, whereas adding +0 would lose the sign of a zero product.
#[inline(always)]
fn keeping_signs(shift: f64) -> f64 {
    if shift == 0.0 { -0.0 } else { shift }
}

#[inline(always)]
fn weighted_sum(y: Output, alpha: f64, a: Operand, beta: f64, b: Operand) -> Result<()> {
    check_inputs(*y, [a, b], true)?;
    if beta == 0.0 {
        run(Affine, y, [a], [alpha, -0.0])
    } else if a.cols() < b.cols() {
        // The CPU has a loop of its own for a column that comes last.
        run(Add, y, [b, a], [beta, alpha])
    } else {
        run(Add, y, [a, b], [alpha, beta])
    }
}

/// `y = alpha · x · factor + beta · y`, cell by cell. Both broadcast, unless `x` is transposed.
pub fn add_product(
    y: Output,
    alpha: f64,
    (x, transpose): (Operand, Transpose),
    factor: Operand,
    beta: f64,
) -> Result<()> {
    match transpose {
        Transpose::No => map(AddProduct, y, [*y, x, factor], [alpha, beta]),
        Transpose::Yes => super::transpose::add_transposed(y, alpha, x, Some(factor), beta),
    }
}

#[inline(always)]
fn apply_mask(y: Output, x: Operand, mask: Operand) -> Result<()> {
    if (y.dtype(), mask.dtype()) != (DType::F64, DType::F32) {
        return map(Mask, y, [x, mask], []);
    }
    check::same_shape(*y, [x])?;
    check::same_place(mask, *y)?;
    check::shape(mask, y.rows(), y.cols())?;
    check::apart(*y, [mask])?;
    dispatch!(y, mask::float_mask(y, x, mask))
}
