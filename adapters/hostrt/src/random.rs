//! The symbols of `curand.h`. A generator is a seed, and a position in that seed's streams.

use std::ffi::{c_uint, c_ulonglong};

use crate::error::{self, Code, Result, error, require};
use crate::export::{Out, export, required};
use crate::handle::{Handle, boxed, release};
use crate::rekern::{Element, Matrix};
use crate::shared::flags::Distribution;
use crate::shared::private::rekern_private_random;

const NOT_INITIALIZED: Code = 101;
const ALLOCATION_FAILED: Code = 102;
const TYPE_ERROR: Code = 103;
const OUT_OF_RANGE: Code = 104;
const LENGTH_NOT_MULTIPLE: Code = 105;
const LAUNCH_FAILURE: Code = 201;

#[derive(Clone, Copy, Default)]
pub struct Generator {
    seed: u64,
    /// Where a new seed starts.
    offset: u64,
    position: u64,
}

export! {
    library_call;

    fn curandCreateGenerator(generator: Out<*mut Generator>, rng_type: c_uint) {
        let set = required("generator", generator, NOT_INITIALIZED)?;
        let is_pseudo = [100, 101, 121, 141, 142, 161].contains(&rng_type);
        require!(is_pseudo, TYPE_ERROR, "rng_type is {rng_type}; expected a CURAND_RNG_PSEUDO type");
        boxed(Generator::default(), ALLOCATION_FAILED).map(set)
    }

    fn curandDestroyGenerator(generator: *mut Generator) {
        require!(!generator.is_null(), NOT_INITIALIZED, "generator is null");
        // SAFETY: it came from `curandCreateGenerator`.
        unsafe { release(generator) }
    }

    fn curandSetStream(generator: Option<&mut Generator>, _stream: Handle) {
        live(generator).map(drop)
    }

    fn curandSetGeneratorOrdering(generator: Option<&mut Generator>, order: c_uint) {
        live(generator)?;
        require!((100..=104).contains(&order), OUT_OF_RANGE, "order is {order}; expected a CURAND_ORDERING_PSEUDO one");
        Ok(())
    }

    fn curandSetPseudoRandomGeneratorSeed(generator: Option<&mut Generator>, seed: c_ulonglong) {
        live(generator).map(|generator| (generator.seed, generator.position) = (seed, generator.offset))
    }

    fn curandSetGeneratorOffset(generator: Option<&mut Generator>, offset: c_ulonglong) {
        live(generator).map(|generator| (generator.offset, generator.position) = (offset, offset))
    }

    fn curandGenerateUniform(generator: Option<&mut Generator>, outputPtr: *mut f32, num: usize) {
        // SAFETY: the caller gives room for `num` values.
        unsafe { live(generator)?.draw(outputPtr, num, None) }
    }

    fn curandGenerateUniformDouble(generator: Option<&mut Generator>, outputPtr: *mut f64, num: usize) {
        // SAFETY: as above.
        unsafe { live(generator)?.draw(outputPtr, num, None) }
    }

    fn curandGenerateNormal(generator: Option<&mut Generator>, outputPtr: *mut f32, n: usize, mean: f32, stddev: f32) {
        // SAFETY: as above.
        unsafe { live(generator)?.draw(outputPtr, n, Some([stddev.into(), mean.into()])) }
    }

    fn curandGenerateNormalDouble(generator: Option<&mut Generator>, outputPtr: *mut f64, n: usize, mean: f64, stddev: f64) {
        // SAFETY: as above.
        unsafe { live(generator)?.draw(outputPtr, n, Some([stddev, mean])) }
    }
}

fn live(generator: Option<&mut Generator>) -> Result<&mut Generator> {
    generator.ok_or_else(|| error!(NOT_INITIALIZED, "generator is null"))
}

impl Generator {
    /// Uniform values, or normal ones with a scale and a shift.
    unsafe fn draw<T: Element>(
        &mut self,
        values: *mut T,
        len: usize,
        normal: Option<[f64; 2]>,
    ) -> Result {
        require!(
            normal.is_none() || len.is_multiple_of(2),
            LENGTH_NOT_MULTIPLE,
            "n is {len}; expected an even number"
        );
        let (y, [scale, shift]) = (Matrix::row(values, len), normal.unwrap_or([1.0, 0.0]));
        let distribution =
            if normal.is_some() { Distribution::Normal } else { Distribution::Uniform };
        // SAFETY: the caller's promise.
        let status = unsafe {
            rekern_private_random(y, distribution, self.seed, self.position, scale, shift)
        };
        error::check(status, |_| LAUNCH_FAILURE)?;
        self.position = self.position.wrapping_add(len as u64);
        Ok(())
    }
}
