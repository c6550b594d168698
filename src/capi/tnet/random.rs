//! `<rekern/curandkernels.h>`

use std::ffi::c_uint;

use crate::base::element::Float;
use crate::base::error::Result;
use crate::base::operand::Layout;
use crate::base::settings::Distribution;
use crate::capi::boundary::geometry::{MatrixDim, dim3};
use crate::capi::boundary::legacy::{Call, legacy_symbols};
use crate::ops::{elementwise, random};

legacy_symbols! {
    Anywhere, |call|

    /// Overwrites mat with uniform values strictly between 0 and 1, and advances each cell's state.
    fn cudaF_rand / cudaD_rand(
        Gr: dim3, Bl: dim3, mat: *mut Real,
        z1: *mut c_uint, z2: *mut c_uint, z3: *mut c_uint, z4: *mut c_uint, d: MatrixDim
    ) {
        draw(call, mat, [z1, z2, z3, z4], d.covered("d", Gr, Bl)?, Distribution::Uniform)
    }

    /// Overwrites mat with standard normal values, and advances each cell's state.
    fn cudaF_gauss_rand / cudaD_gauss_rand(
        Gr: dim3, Bl: dim3, mat: *mut Real,
        z1: *mut c_uint, z2: *mut c_uint, z3: *mut c_uint, z4: *mut c_uint, d: MatrixDim
    ) {
        draw(call, mat, [z1, z2, z3, z4], d.covered("d", Gr, Bl)?, Distribution::Normal)
    }

    /// Overwrites states with 1 where probs > rand, else 0.
    fn cudaF_binarize_probs / cudaD_binarize_probs(
        Gr: dim3, Bl: dim3, states: *mut Real, probs: *const Real, rand: *mut Real, d: MatrixDim
    ) {
        let d = d.covered("d", Gr, Bl)?;
        let states = call.output("states", states, d)?;
        elementwise::greater(states, call.input("probs", probs, d)?, call.input("rand", rand, d)?)
    }
}

fn draw<T: Float>(
    call: &Call,
    mat: *mut T,
    z: [*mut c_uint; 4],
    d: Layout,
    distribution: Distribution,
) -> Result<()> {
    let mat = call.output("mat", mat, d)?;
    let words = |name, z: *mut c_uint| call.output(name, z.cast::<i32>(), d);
    let state = [words("z1", z[0])?, words("z2", z[1])?, words("z3", z[2])?, words("z4", z[3])?];
    random::draw(mat, state, distribution)
}
