//! One step of an LSTM with peepholes, after its products. The kernel's file has the layouts.

use super::dispatch::Convert;
use super::{check, dispatch};
use crate::base::element::{DType, Element};
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output};
pub use crate::base::settings::lstm_cell::{Repair, Statistics};
use crate::cpu::grid::{Grid, GridMut};

/// `x` has five values for each unit, and may have three scales of dropout. `y` has two.
fn check_step(y: Operand, x: Operand, peepholes: Operand) -> Result<()> {
    let units = peepholes.cols();
    check::floats([y, x, peepholes])?;
    check::shape(peepholes, 3, units)?;
    check::shape(x, y.rows(), 5 * units + if x.cols() > 5 * units { 3 } else { 0 })?;
    check::shape(y, x.rows(), 2 * units)
}

pub fn forward(y: Output, x: Operand, peepholes: Operand) -> Result<()> {
    check_step(*y, x, peepholes)?;
    check::apart(*y, [x, peepholes])?;
    dispatch!(y, lstm_cell::forward(y, x, peepholes))
}

/// The sums of slopes that decide a repair may be those that it adds to.
pub fn backward(
    dx: Option<Output>,
    statistics: Option<Statistics<Output, Output>>,
    [x, peepholes, dy]: [Operand; 3],
    repair: Repair<Operand, Operand>,
) -> Result<()> {
    let [d_peepholes, repaired, values, slopes] =
        statistics.map_or([None; 4], |statistics| statistics.all().map(Some));
    let (rows, units) = (x.rows(), peepholes.cols());
    check_step(dy, x, peepholes)?;
    let [dx_given, d_peepholes_given, repaired_given] =
        [dx, d_peepholes, repaired].map(|y| y.map(Into::into));
    for (operand, rows, cols) in [
        (dx_given, rows, 5 * units),
        (d_peepholes_given, 3, units),
        (repaired_given, 5, units),
        (Some(repair.settings), 1, 10),
    ] {
        operand.map_or(Ok(()), |operand| {
            check::alike([x, operand]).and(check::shape(operand, rows, cols))
        })?;
    }
    for sums in [values, slopes].into_iter().flatten().map(Into::into).chain([repair.slope_sums]) {
        require!(
            sums.dtype() == DType::F64,
            Type,
            "{} holds {}; expected f64",
            sums.name(),
            sums.dtype()
        );
        check::any_floats(sums, 5, units, x)?;
    }
    let is_shared = slopes.is_some_and(|slopes| slopes.is(repair.slope_sums));
    let inputs = [x, peepholes, dy, repair.settings, repair.slope_sums].map(Some);
    check::all_apart(
        &[dx, d_peepholes, repaired, values, slopes],
        &inputs[..5 - usize::from(is_shared)],
    )?;
    dispatch!(x, lstm_cell::backward(dx, statistics, [x, peepholes, dy], repair))
}

impl<'a, T: Element> Convert<Option<Statistics<GridMut<'a, T>, GridMut<'a, f64>>>>
    for Option<Statistics<Output<'a>, Output<'a>>>
{
    fn convert(self) -> Option<Statistics<GridMut<'a, T>, GridMut<'a, f64>>> {
        let Statistics { d_peepholes, repaired, sums } = self?;
        Some(Statistics {
            d_peepholes: d_peepholes.into(),
            repaired: repaired.into(),
            sums: sums.convert(),
        })
    }
}

impl<'a, T: Element> Convert<Repair<Grid<'a, T>, Grid<'a, f64>>>
    for Repair<Operand<'a>, Operand<'a>>
{
    fn convert(self) -> Repair<Grid<'a, T>, Grid<'a, f64>> {
        Repair {
            slope_sums: self.slope_sums.into(),
            settings: self.settings.into(),
            count: self.count,
        }
    }
}
