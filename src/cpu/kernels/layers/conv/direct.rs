//! Convolution by its definition, for a call so small that it must not allocate patches.

use crate::base::settings::shape::{Axis, Sweep};
use crate::cpu::grid::{Access, Grid};
use crate::cpu::simd::Real;

/// The most cells that any operand of such a call has.
const CELLS: usize = 256;

pub fn suits<T: Real>(
    x: Grid<T, impl Access>,
    filter: Grid<T, impl Access>,
    y: Grid<T, impl Access>,
) -> bool {
    x.bytes().max(filter.bytes()).max(y.bytes()) <= CELLS * size_of::<T>()
}

/// A row and a column.
pub type Cell = [usize; 2];

/// Calls `body` with the cells of the input, the filter and the output in each product.
pub fn for_products(batch: usize, sweep: &Sweep, flip: bool, body: &dyn Fn([Cell; 3])) {
    if batch == 0 {
        return;
    }
    let (plane, outputs, taps) = (sweep.input.plane(), sweep.output.plane(), sweep.taps);
    let (channels, filters) = (sweep.input.channels(), sweep.output.channels());
    for_pairs(&sweep.axes, [0; 3], &|[input, tap, output]| {
        let tap = if flip { taps - 1 - tap } else { tap };
        for sample in 0..batch {
            for filter in 0..sweep.groups * filters {
                for channel in 0..channels {
                    body([
                        [sample, (filter / filters * channels + channel) * plane + input],
                        [filter, channel * taps + tap],
                        [sample, filter * outputs + output],
                    ]);
                }
            }
        }
    });
}

/// Extends a place in the input, the window and the output along each further axis.
fn for_pairs(axes: &[Axis], place: [usize; 3], body: &dyn Fn([usize; 3])) {
    let Some((axis, rest)) = axes.split_first() else { return body(place) };
    for output in 0..axis.output {
        for tap in 0..axis.window {
            let Some(input) = axis.source(output, tap) else { continue };
            let place = [
                place[0] * axis.input + input,
                place[1] * axis.window + tap,
                place[2] * axis.output + output,
            ];
            for_pairs(rest, place, body);
        }
    }
}
