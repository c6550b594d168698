//! The loop over time, and the product with the recurrent matrix in each of its steps.
//!
//! A long sequence packs the matrix once. Samples never meet in the recurrence, so each thread then
//! takes its own through time without waiting. Otherwise the threads share each step's product.

use std::ops::Range;

use crate::base::settings::rnn::Rnn;
use crate::cpu::engines::{parallel, workspace};
use crate::cpu::gemm::{self, Factor, Packed};
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::simd::Real;

/// With fewer samples than this, a thread would only wait for the weights to arrive.
const THREAD_SAMPLES: usize = 4;

const STEPS_TO_PACK: usize = 4;

pub struct Recurrence<'a, T> {
    net: &'a Rnn,
    matrix: Factor<'a, T>,
    panels: Option<Packed<'a, T>>,
}

impl<'a, T: Real> Recurrence<'a, T> {
    /// The room that `new` needs for a `depth × cols` matrix.
    pub fn cells(net: &Rnn, depth: usize, cols: usize) -> usize {
        let packs =
            net.steps >= STEPS_TO_PACK && net.batch >= 2 * THREAD_SAMPLES && depth * cols > 256;
        if packs { gemm::packed_cells::<T>(depth, cols) } else { 0 }
    }

    pub fn new(net: &'a Rnn, room: RowMut<'a, T>, matrix: Factor<'a, T>) -> Self {
        Self { net, matrix, panels: (room.len() > 0).then(|| gemm::pack(room, matrix)) }
    }

    /// `c = a · matrix + beta · c`
    pub fn multiply(&self, c: GridMut<T>, a: Grid<T>, beta: T) {
        match &self.panels {
            Some(panels) => gemm::multiply_packed(c, Factor::of(a), panels, beta),
            None => gemm::multiply(c, Factor::of(a), self.matrix, beta),
        }
    }

    /// Calls `body(step, samples)` for every sample, with the steps in order.
    ///
    /// # Safety
    /// `body` may write only the rows of its samples, and read no others of those grids.
    pub unsafe fn for_steps(&self, body: &dyn Fn(usize, &Range<usize>)) {
        let Rnn { steps, batch, .. } = *self.net;
        let work = self.matrix.stored.bytes().saturating_mul(steps);
        let parts = self.panels.map_or(1, |_| workspace::threads_for(batch / THREAD_SAMPLES, work));
        let one_part =
            |part| (0..steps).for_each(|step| body(step, &workspace::share(part, parts, batch)));
        // SAFETY: the caller's promise.
        unsafe { parallel::run_unchecked(parts, parallel::MUCH_WORK, &one_part) }
    }
}
