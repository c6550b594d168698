//! One step of an LSTM with peepholes, after its products. The kernel's file has the layouts.

use super::dispatch::Convert;
use super::{check, dispatch};
use crate::base::element::Element;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
pub use crate::base::settings::lstm_cell::{Repair, Statistics};
use crate::cpu::grid::{Grid, GridMut};

pub fn forward(y: Output, x: Operand, peepholes: Operand) -> Result<()> {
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
