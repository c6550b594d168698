//! What TNet's launches leave unsaid: the extents of a reduction, and the height of a source.

use std::ffi::c_int;

use crate::base::element::Element;
use crate::base::error::{Result, require};
use crate::base::operand::{Layout, Mapping, Operand, Place};
use crate::capi::boundary::geometry::dim3;
use crate::capi::boundary::legacy::Call;
use crate::cpu::grid::Indices;
use crate::ops::check;

/// The blocks of a `*_reduce` launch and the threads in each. One block reduces one row or column.
#[inline(always)]
pub fn reduction(Gr: dim3, Bl: dim3) -> Result<(usize, usize)> {
    let height = Bl.y;
    require!(height <= 1, Argument, "Bl.y is {height}; expected 1, as each block reduces one line");
    let empty = [Gr.x, Gr.z, Bl.y, Bl.z].contains(&0);
    Ok((if empty { 0 } else { Gr.y as usize }, Bl.x as usize))
}

/// The source of `randomize`, whose height TNet does not give. On the host it ends at the last row
/// that an index names. Indices on a device cannot be read, so there it ends with its allocation, or
/// where `y` begins.
#[inline(always)]
pub fn source_rows<'a, T: Element>(
    call: &'a Call,
    x: *const T,
    stride: usize,
    y: Operand,
    indices: Operand,
) -> Result<Operand<'a>> {
    let limit = c_int::MAX as usize + 1;
    let source = |rows| call.input("x", x, Layout { rows, cols: y.cols(), stride });
    if indices.place() == Place::Host {
        let (first, last) = Indices::from(indices).bounds().unwrap_or((0, -1));
        if first < 0 {
            check::in_range(indices, limit)?;
        }
        return source((last + 1) as usize);
    }
    let first = source(1)?;
    let Some(mapping @ Mapping { room, .. }) = first.mapping() else { return Ok(first) };
    let within = |bytes: usize| {
        let after_first = (bytes / size_of::<T>()).saturating_sub(y.cols());
        let rows = limit.min(1 + after_first.checked_div(stride).unwrap_or(0));
        let layout = Layout { rows, cols: y.cols(), stride };
        // SAFETY: the driver has vouched for those bytes, and the mapping is this pointer's.
        unsafe {
            Ok(Operand::new("x", first.data(), layout, T::DTYPE, Place::Cuda)?
                .mapped(Some(mapping)))
        }
    };
    let whole = within(room)?;
    if whole.overlaps(y) { within(y.data().addr().saturating_sub(x.addr())) } else { Ok(whole) }
}
