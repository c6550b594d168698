//! Masked vector moves between the input and its patches, replayed in each channel.

use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// The channels that take each move together. Their cache lines must not crowd one set.
const TOGETHER: usize = 4;

/// Some lanes of one vector of the first channel's patches, and the inputs that they hold.
#[derive(Clone, Copy, Default)]
pub struct Move {
    /// Where lane 0's input would be. It wraps if that lies before the tensor.
    pub input: usize,
    pub patch: usize,
    pub lanes: u32,
    /// Whether no earlier move fills other lanes of this vector.
    pub is_first: bool,
}

#[derive(Clone, Copy)]
pub struct Channels<T> {
    /// Where the first channel's cells start.
    pub patches: *mut T,
    pub inputs: *mut T,
    pub count: usize,
    /// The cells from one channel to the next, in the patches and in the input.
    pub patch_cells: usize,
    pub plane: usize,
    /// The cells from one lane's input to the next one's.
    pub stride: usize,
}

impl<T: Real> Channels<T> {
    /// Copies inputs to the patches or, if it `FOLDS`, adds the patches to the inputs.
    ///
    /// # Safety
    /// In each channel, each move's whole vector and the inputs of its lanes must be valid.
    #[inline(always)]
    pub unsafe fn replay<R: Registers<T>, const FOLDS: bool>(self, isa: R, moves: &[Move]) {
        // SAFETY: the caller's promise.
        isa.enable(
            #[inline(always)]
            move || unsafe {
                match self.stride {
                    1 => Self { stride: 1, ..self }.each::<R, FOLDS>(isa, moves),
                    2 => Self { stride: 2, ..self }.each::<R, FOLDS>(isa, moves),
                    _ => self.each::<R, FOLDS>(isa, moves),
                }
            },
        );
    }

    #[inline(always)]
    unsafe fn each<R: Registers<T>, const FOLDS: bool>(self, isa: R, moves: &[Move]) {
        for first in (0..self.count).step_by(TOGETHER) {
            let count = TOGETHER.min(self.count - first);
            for &step in moves {
                let bits = if self.stride == 2 { spread(step.lanes) } else { step.lanes };
                let masks = [isa.mask(bits), isa.mask(bits >> R::LANES)];
                let mut patch = self.patches.wrapping_add(first * self.patch_cells + step.patch);
                let mut input =
                    self.inputs.wrapping_add(first * self.plane).wrapping_add(step.input);
                for channel in 0..TOGETHER {
                    if channel == count {
                        break;
                    }
                    // SAFETY: the promise made to `replay`.
                    unsafe {
                        if FOLDS {
                            self.fold(isa, step, masks, patch, input)
                        } else {
                            self.unfold(isa, step, masks, patch, input)
                        }
                    }
                    (patch, input) =
                        (patch.wrapping_add(self.patch_cells), input.wrapping_add(self.plane));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn unfold<R: Registers<T>>(
        self,
        isa: R,
        step: Move,
        masks: [R::Mask; 2],
        patch: *mut T,
        input: *const T,
    ) {
        // SAFETY: the promise made to `replay`.
        unsafe {
            let cells = match self.stride {
                1 => isa.load_masked(input, masks[0]),
                2 => isa.evens(
                    isa.load_masked(input, masks[0]),
                    isa.load_masked(input.wrapping_add(R::LANES), masks[1]),
                ),
                stride => {
                    if step.is_first {
                        isa.store(patch, isa.zero());
                    }
                    return lanes(step.lanes)
                        .for_each(|k| *patch.add(k) = *input.wrapping_add(k.wrapping_mul(stride)));
                }
            };
            isa.store(patch, if step.is_first { cells } else { isa.add(cells, isa.load(patch)) });
        }
    }

    #[inline(always)]
    unsafe fn fold<R: Registers<T>>(
        self,
        isa: R,
        step: Move,
        masks: [R::Mask; 2],
        patch: *const T,
        input: *mut T,
    ) {
        // SAFETY: the promise made to `replay`.
        unsafe {
            let add = {
                #[inline(always)]
                |to: *mut T, mask, cells| {
                    isa.store_masked(to, mask, isa.add(isa.load_masked(to, mask), cells));
                }
            };
            match self.stride {
                1 => add(input, masks[0], isa.load(patch)),
                2 => {
                    let [low, high] = isa.doubled(isa.load(patch));
                    add(input, masks[0], low);
                    add(input.wrapping_add(R::LANES), masks[1], high);
                }
                stride => lanes(step.lanes)
                    .for_each(|k| *input.wrapping_add(k.wrapping_mul(stride)) += *patch.add(k)),
            }
        }
    }
}

/// The lanes whose bits are set.
#[inline(always)]
fn lanes(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// Moves bit `k` of 16 to place `2 · k`.
#[inline(always)]
fn spread(bits: u32) -> u32 {
    [(8, 0x00FF_00FF), (4, 0x0F0F_0F0F), (2, 0x3333_3333), (1, 0x5555_5555)]
        .into_iter()
        .fold(bits, |bits, (shift, kept)| (bits | bits << shift) & kept)
}
