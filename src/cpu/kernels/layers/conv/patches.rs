//! Patches: the input's windows, unfolded into a row for each tap of each channel and a column for
//! each output.
//!
//! Which cells move where is the same in every channel. So it is worked out once, as a list of masked
//! vector moves, and each channel replays the list.

use std::ops::Range;

use super::moves::{Channels, Move};
use crate::base::settings::shape::{Axis, MAX_AXES, Sweep};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Access, Grid, GridMut, RowMut};
use crate::cpu::simd::registers::Registers;
use crate::cpu::simd::{MAX_LANES, Real};

/// The moves in one list.
const MOVES: usize = 64;

/// Some outputs of some samples. They are the columns of its patches, sample after sample.
#[derive(Clone)]
pub struct Tile {
    pub samples: Range<usize>,
    pub outputs: Range<usize>,
}

impl Tile {
    pub fn cols(&self) -> usize {
        self.samples.len() * self.outputs.len()
    }
}

/// The patches of one tile and some channels, in panels of `width` columns.
pub struct Patches<'a, T> {
    pub cells: RowMut<'a, T>,
    pub width: usize,
    pub tile: &'a Tile,
    pub channels: Range<usize>,
}

pub struct Windows {
    axes: [Axis; MAX_AXES],
    taps: usize,
    plane: usize,
    flip: bool,
}

/// The lanes of a vector whose outputs lie in one line.
#[derive(Clone, Copy, Default)]
struct Stretch {
    lanes: [u8; 2],
    /// The first output's place along each axis.
    output: [usize; MAX_AXES],
    /// [`Move::input`] under the first tap.
    input: usize,
}

impl Windows {
    pub fn new(sweep: &Sweep, flip: bool) -> Self {
        let mut axes = sweep.axes;
        // Lines of one cell would take a move each.
        for _ in 1..MAX_AXES {
            if let [.., Axis { input: 1, window: 1, padding: 0, .. }] = axes {
                axes.rotate_right(1);
            }
        }
        Self { axes, taps: sweep.taps, plane: sweep.input.plane(), flip }
    }

    /// Copies the windows from `x` to the patches. Padding, and the rest of the last vector, become 0.
    pub fn unfold<T: Real, R: Registers<T>>(&self, isa: R, patches: &Patches<T>, x: Grid<T>) {
        self.for_moves::<T, R>(patches, x, &|moves| {
            self.replay::<T, R, false>(isa, moves, patches, x)
        });
    }

    /// Adds each cell of the patches to the cell of `dx` that `unfold` would take it from.
    pub fn fold<T: Real, R: Registers<T>>(&self, isa: R, dx: GridMut<T>, patches: &Patches<T>) {
        self.for_moves::<T, R>(patches, dx, &|moves| {
            self.replay::<T, R, true>(isa, moves, patches, dx)
        });
    }

    fn replay<T: Real, R: Registers<T>, const FOLDS: bool>(
        &self,
        isa: R,
        moves: &[Move],
        patches: &Patches<T>,
        x: Grid<T, impl Access>,
    ) {
        let channels = Channels {
            patches: patches.cells.as_mut_ptr(),
            inputs: x.as_ptr().cast_mut().wrapping_add(patches.channels.start * self.plane),
            count: patches.channels.len(),
            patch_cells: self.taps * patches.width,
            plane: self.plane,
            stride: self.axes[2].stride,
        };
        // SAFETY: `for_moves` has checked both, and lists only whole vectors of the patches and lanes
        // inside `x`. Only `fold` writes to that.
        unsafe { channels.replay::<R, FOLDS>(isa, moves) }
    }

    /// Lists the moves of a tile, a few dozen at a time.
    #[inline(always)]
    fn for_moves<T: Real, R: Registers<T>>(
        &self,
        patches: &Patches<T>,
        x: Grid<T, impl Access>,
        body: &dyn Fn(&[Move]),
    ) {
        let &Patches { cells, width, tile, ref channels } = patches;
        let panel_cells = channels.len() * self.taps * width;
        assert!(
            width.is_multiple_of(R::LANES)
                && tile.cols().div_ceil(width) * panel_cells <= cells.len()
        );
        assert!(tile.samples.end <= x.rows() && channels.end * self.plane <= x.cols());
        self.list(tile, R::LANES, [width, panel_cells], x.stride(), body);
    }

    fn list(
        &self,
        tile: &Tile,
        lanes: usize,
        [width, panel_cells]: [usize; 2],
        sample_cells: usize,
        body: &dyn Fn(&[Move]),
    ) {
        let (mut moves, mut count) = ([Move::default(); MOVES], 0);
        let mut stretches = [Stretch::default(); MAX_LANES];
        let mut cursor = Cursor::at(self, tile);
        for (panel, cols) in pieces(tile.cols(), width).enumerate() {
            for vector in pieces(cols.len(), lanes) {
                let stretches = cursor.take(self, sample_cells, vector.len(), &mut stretches);
                // Lines that follow each other in the input as they do in the output share a move.
                let (mut runs, mut run_count) = ([(0, 0); MAX_LANES], 0);
                for run in stretches.chunk_by(|a, b| a.input == b.input) {
                    runs[run_count] = (
                        run[0].input,
                        bits(run[0].lanes[0].into()..run[run.len() - 1].lanes[1].into()),
                    );
                    run_count += 1;
                }
                let (runs, first_row) = (&runs[..run_count], panel * panel_cells + vector.start);
                self.for_taps(
                    stretches,
                    #[inline(always)]
                    |row, offset, inside| {
                        if count + run_count > MOVES {
                            body(&moves[..std::mem::take(&mut count)]);
                        }
                        let patch = first_row + row * width;
                        for (run, &(input, lanes)) in runs.iter().enumerate() {
                            let input = input.wrapping_add(offset);
                            moves[count % MOVES] =
                                Move { input, patch, lanes: lanes & inside, is_first: run == 0 };
                            count += 1;
                        }
                    },
                );
            }
        }
        body(&moves[..count]);
    }

    /// Calls `body` with each tap's row, its distance in the input, and the lanes that it finds inside.
    #[inline(always)]
    fn for_taps(&self, stretches: &[Stretch], mut body: impl FnMut(usize, usize, u32)) {
        let [depth, height, width] = self.axes;
        let is_clear = std::array::from_fn::<_, MAX_AXES, _>(|k| {
            let axis = self.axes[k];
            axis.padding == 0
                || stretches.iter().all(|Stretch { lanes, output, .. }| {
                    let last =
                        output[k] + if k == 2 { usize::from(lanes[1] - lanes[0] - 1) } else { 0 };
                    axis.source(output[k], 0).is_some()
                        && axis.source(last, axis.window - 1).is_some()
                })
        });
        let inside = {
            #[inline(always)]
            |axis: usize, tap: usize| {
                if is_clear[axis] {
                    return u32::MAX;
                }
                let reach = self.axes[axis].reaching(tap);
                stretches.iter().fold(0, |inside, &Stretch { lanes, output, .. }| {
                    let [first, end] = lanes.map(usize::from);
                    let lane = |edge: usize| end.min(first + edge.saturating_sub(output[axis]));
                    inside
                        | match axis {
                            2 => bits(lane(reach.start)..lane(reach.end)),
                            _ if reach.contains(&output[axis]) => bits(first..end),
                            _ => 0,
                        }
                })
            }
        };
        let mut tap = 0;
        for slab in 0..depth.window {
            let in_slab = inside(0, slab);
            for line in 0..height.window {
                let in_line = in_slab & inside(1, line);
                let lines = (slab * depth.dilation).wrapping_mul(height.input);
                let offset = lines.wrapping_add(line * height.dilation).wrapping_mul(width.input);
                for col in 0..width.window {
                    let row = if self.flip { self.taps - 1 - tap } else { tap };
                    body(row, offset.wrapping_add(col * width.dilation), in_line & inside(2, col));
                    tap += 1;
                }
            }
        }
    }
}

/// Walks over the outputs of a tile.
struct Cursor {
    sample: usize,
    output: [usize; MAX_AXES],
}

impl Cursor {
    fn at(windows: &Windows, tile: &Tile) -> Self {
        let ([_, height, width], first) =
            (windows.axes.map(|axis| axis.output), tile.outputs.start);
        Self {
            sample: tile.samples.start,
            output: [first / width / height, first / width % height, first % width],
        }
    }

    /// The next `count` outputs.
    #[inline(always)]
    fn take<'s>(
        &mut self,
        windows: &Windows,
        sample_cells: usize,
        count: usize,
        stretches: &'s mut [Stretch],
    ) -> &'s [Stretch] {
        let (axes, mut lane, mut taken) = (&windows.axes, 0, 0);
        while lane < count {
            let len = (count - lane).min(axes[2].output - self.output[2]);
            let corner = axes.iter().zip(self.output).fold(0_usize, |above, (axis, output)| {
                above
                    .wrapping_mul(axis.input)
                    .wrapping_add(output * axis.stride)
                    .wrapping_sub(axis.padding)
            });
            let input = corner
                .wrapping_add(self.sample * sample_cells)
                .wrapping_sub(lane.wrapping_mul(axes[2].stride));
            stretches[taken] =
                Stretch { lanes: [lane as u8, (lane + len) as u8], output: self.output, input };
            (lane, taken) = (lane + len, taken + 1);

            let mut carry = len;
            for (output, axis) in self.output.iter_mut().zip(axes).rev() {
                (*output, carry) =
                    if *output + carry == axis.output { (0, 1) } else { (*output + carry, 0) };
            }
            self.sample += carry;
        }
        &stretches[..taken]
    }
}

#[inline(always)]
fn bits(lanes: Range<usize>) -> u32 {
    (1 << lanes.end) - (1 << lanes.start)
}
