//! Elementary functions on vectors, within 4 ULP. They need rounding to nearest, and may give a
//! subnormal result as 0.
//!
//! The polynomials are Chebyshev fits on the stated intervals, highest power first.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::{Compensated, Real, Simd, Vector};

/// Picks the constant for `T`.
#[inline(always)]
fn by_type<T: Real, C>(single: C, double: C) -> C {
    if T::SINGLE { single } else { double }
}

/// A long polynomial is two chains in x², as its time is that of its longest chain.
#[inline(always)]
fn polynomial<T: Real, S: Simd>(x: Vector<T, S>, coefficients: &[f64]) -> Vector<T, S> {
    let (ways, step) = if coefficients.len() < 5 { (1, x) } else { (2, x * x) };
    let mut sums = [x.constant(coefficients[0]), x.constant(coefficients[1])];
    for index in ways..coefficients.len() {
        sums[index % ways] = sums[index % ways].mul_add(step, coefficients[index]);
    }
    let odd = coefficients.len() % 2;
    if ways == 1 { sums[0] } else { sums[odd].mul_add(x, sums[1 - odd]) }
}

/// Adding this rounds a small number to an integer, and leaves that integer in the lowest bits.
#[inline(always)]
fn rounder<T: Real>() -> f64 {
    (3_u64 << (T::FRACTION_BITS - 1)) as f64
}

/// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
#[inline(always)]
fn ln_2<T: Real>() -> [f64; 2] {
    by_type::<T, _>(
        [0.693115234375, 3.1946184945309415e-5],
        [0.6931471806019545, -4.2009150726810846e-11],
    )
}

/// Splits x into n · ln 2 + r, and returns the bits of n + `bias` in the exponent field, and r.
#[inline(always)]
fn reduce_range<T: Real, S: Simd>(x: Vector<T, S>, bias: f64) -> (Vector<T, S>, Vector<T, S>) {
    let [ln_2_high, ln_2_low] = ln_2::<T>();
    let rounded = x.mul_add(LOG2_E, rounder::<T>() + bias);
    let n = rounded - (rounder::<T>() + bias);
    (rounded.shl_bits(T::FRACTION_BITS), n.mul_add(-ln_2_low, n.mul_add(-ln_2_high, x)))
}

/// Splits e^x into 2^n · (1 + q), and returns n as `reduce_range` does, and q.
#[inline(always)]
fn exp_parts<T: Real, S: Simd>(x: Vector<T, S>, bias: f64) -> (Vector<T, S>, Vector<T, S>) {
    // (e^r - 1 - r) / r² for |r| ≤ ln 2 / 2.
    let series: &[f64] = by_type::<T, &[f64]>(
        &[
            0.0013926250831497611,
            0.008363232883682618,
            0.04166655421298415,
            0.16666576666119928,
            0.5,
        ],
        &[
            2.5100395159429243e-8,
            2.7620101012098e-7,
            2.7557268439678e-6,
            2.4801521269532122e-5,
            0.00019841269863066696,
            0.0013888888917230724,
            0.00833333333333006,
            0.041666666666624094,
            0.16666666666666669,
            0.5000000000000001,
        ],
    );
    let (exponent, r) = reduce_range(x, bias);
    (exponent, polynomial(r, series).mul_add(r * r, r))
}

#[inline(always)]
pub fn exp<T: Real, S: Simd>(x: Vector<T, S>) -> Vector<T, S> {
    let least_normal = by_type::<T, _>(-87.33654, -708.3964185322641);
    let least_overflow = by_type::<T, _>(88.72283935546875, 709.7827128933841);
    // Adding n to the exponent field works even where 2^n alone would overflow.
    let (exponent, q) = exp_parts(x, 0.0);
    let y = x.lt(least_normal).select(0.0, (q + 1.0).add_bits(exponent));
    x.lt(least_overflow).select(y, x + f64::INFINITY)
}

/// [`exp`] for x ≤ 0 or NaN, in fewer steps.
#[inline(always)]
pub fn exp_nonpositive<T: Real, S: Simd>(x: Vector<T, S>) -> Vector<T, S> {
    // At the lower bound 2^n has the bits of 0.
    let (power, q) = exp_parts(x.raise_to(by_type::<T, _>(-88.0, -709.0)), T::EXPONENT_BIAS);
    power.mul_add(q, power)
}

#[inline(always)]
pub fn sigmoid<T: Real, S: Simd>(x: Vector<T, S>) -> Vector<T, S> {
    // (r coth(r / 2) - 2) / r² in powers of r², for |r| ≤ ln 2 / 2.
    let series: &[f64] = by_type::<T, &[f64]>(
        &[-0.002769851436803603, 0.16666654765642114],
        &[
            4.1437599948305925e-8,
            -1.653405990166089e-6,
            6.61375647153774e-5,
            -0.002777777777756423,
            0.1666666666666666,
        ],
    );
    // At the lower bound 2^n is infinite, which gives the 0 that is wanted there.
    let (power, r) = reduce_range(-x.clamp(by_type::<T, _>(-89.0, -710.0), 80.0), T::EXPONENT_BIAS);
    // e^r = (c + r) / (c - r). That halves the series, and the sigmoid divides anyway.
    let c = polynomial(r * r, series).mul_add(r * r, 2.0);
    (c - r) / power.mul_add(c + r, c - r)
}

#[inline(always)]
pub fn tanh<T: Real, S: Simd>(x: Vector<T, S>) -> Vector<T, S> {
    // With m = e^(-2|x|) - 1, tanh |x| = -m / (m + 2). It has rounded to 1 long before |x| = 20.
    let (power, q) = exp_parts((x.abs() * -2.0).raise_to(-40.0), T::EXPONENT_BIAS);
    let m = power.mul_add(q, power - 1.0);
    (m / (m + 2.0)).copysign(x)
}

#[inline(always)]
pub fn log<T: Real, S: Simd>(x: Vector<T, S>) -> Vector<T, S> {
    if (x.gt(T::MIN_NORMAL) & x.lt(f64::INFINITY)).all() {
        return log_normal(x, x.constant(0.0));
    }
    let tiny = x.lt(T::MIN_NORMAL);
    let y = log_normal(tiny.select(x * (1_u64 << 60) as f64, x), tiny.select(60.0, 0.0));
    let special = x.eq(0.0).select(f64::NEG_INFINITY, x.lt(0.0).select(f64::NAN, x));
    (x.gt(0.0) & x.lt(f64::INFINITY)).select(y, special)
}

/// ln(1 + x) for x ≥ 0. The second term gives back what the addition rounded away.
#[inline(always)]
pub fn log_1p<T: Real, S: Simd>(x: Vector<T, S>) -> Vector<T, S> {
    let sum = x + 1.0;
    log(sum) + (x - (sum - 1.0)) / sum
}

/// Splits a positive normal x / 2^`scaled_by` into 2^n · (1 + f), with 1 + f between √½ and √2.
#[inline(always)]
fn log_parts<T: Real, S: Simd>(
    x: Vector<T, S>,
    scaled_by: Vector<T, S>,
) -> (Vector<T, S>, Vector<T, S>) {
    let shifted = x.add_bits(x.constant(1.0).sub_bits(FRAC_1_SQRT_2));
    let fraction_mask = Vector::splat(x.simd(), T::with_bits((1 << T::FRACTION_BITS) - 1));
    let f = shifted.and_bits(fraction_mask).add_bits(FRAC_1_SQRT_2) - 1.0;
    let biased = shifted.shr_bits(T::FRACTION_BITS).add_bits(rounder::<T>());
    let n = biased - (scaled_by + (rounder::<T>() + T::EXPONENT_BIAS));
    (n, f)
}

/// ln(x / 2^`scaled_by`) for a positive normal x.
#[inline(always)]
pub fn log_normal<T: Real, S: Simd>(x: Vector<T, S>, scaled_by: Vector<T, S>) -> Vector<T, S> {
    // (2 atanh(s) / s - 2) / s² in powers of s², for |s| ≤ 3 - 2√2.
    let series: &[f64] = by_type::<T, &[f64]>(
        &[0.2957994939197279, 0.3998878056602198, 0.6666668503957586],
        &[
            0.14616449685043406,
            0.15331721600556042,
            0.18182889125261723,
            0.2222221113479508,
            0.28571428625975487,
            0.39999999999899505,
            0.666666666666667,
        ],
    );
    let (n, f) = log_parts(x, scaled_by);
    // ln(1 + f) = 2 atanh(s), and 2s = f - s·f, so the rounding of s touches only small terms.
    let s = f / (f + 2.0);
    let correction = polynomial(s * s, series).mul_add(s * s, -f);
    let [ln_2_high, ln_2_low] = ln_2::<T>();
    n.mul_add(ln_2_high, s.mul_add(correction, n * ln_2_low) + f)
}

/// x^p with the special cases of C's `pow`. `p` is the same in every lane.
#[inline(always)]
pub fn pow<T: Real, S: Simd>(x: Vector<T, S>, p: Vector<T, S>) -> Vector<T, S> {
    match p.lanes()[0].to_f64() {
        -1.0 => return 1.0 / x,
        0.0 => return x.constant(1.0),
        // Unlike the square root, the power of -0 is 0 and that of -inf is inf.
        0.5 => return x.eq(f64::NEG_INFINITY).select(f64::INFINITY, x.sqrt() + 0.0),
        1.0 => return x,
        2.0 => return x * x,
        3.0 => return x * x * x,
        _ => {}
    }
    let size = x.abs();
    let (log, log_rest) = log_extended(size);
    let product = log * p;
    let power = exp(product);
    let rest = log_rest.mul_add(p, log.fused(p, -product));
    // Where the power has overflowed or vanished, the rest may be NaN.
    let power = (power.gt(0.0) & power.lt(f64::INFINITY)).select(power.mul_add(rest, power), power);
    let power = size.eq(1.0).select(1.0, power);
    let (whole, even) = (p.trunc().eq(p), (p * 0.5).trunc().eq(p * 0.5));
    let complex = !whole & x.lt(0.0) & x.gt(f64::NEG_INFINITY);
    complex.select(f64::NAN, (whole & !even).select(power.copysign(x), power))
}

/// ln x for x ≥ 0 or NaN, and the rest that rounding dropped. `pow` magnifies its error up to 700 times.
#[inline(always)]
fn log_extended<T: Real, S: Simd>(x: Vector<T, S>) -> (Vector<T, S>, Vector<T, S>) {
    // Taylor's series of 2 atanh(s), from s⁵ on.
    const SERIES: [f64; 10] = [
        2. / 23.,
        2. / 21.,
        2. / 19.,
        2. / 17.,
        2. / 15.,
        2. / 13.,
        2. / 11.,
        2. / 9.,
        2. / 7.,
        2. / 5.,
    ];
    const TWO_THIRDS: f64 = 2.0 / 3.0;
    let two_thirds_rest = (TWO_THIRDS - T::of(TWO_THIRDS).to_f64()) + f64::EPSILON / 6.0;
    let tiny = x.lt(T::MIN_NORMAL);
    let (n, f) = log_parts(tiny.select(x * (1_u64 << 60) as f64, x), tiny.select(60.0, 0.0));
    let inverse = 1.0 / (f + 2.0);
    let s = f * inverse;
    let s_rest = (-s).fused(f, s.mul_add(-2.0, f)) * inverse;
    let square = s * s;
    let cube = square * s;
    let cube_rest = s.fused(s, -square).mul_add(s, square.fused(s, -cube));
    let second = cube * TWO_THIRDS;
    let second_rest =
        cube.fused(TWO_THIRDS, -second) + cube.mul_add(two_thirds_rest, cube_rest * TWO_THIRDS);
    let [ln_2_high, ln_2_low] = ln_2::<T>();
    let small = s_rest.mul_add(polynomial(square, &[2.0; 3]), second_rest);
    let series = polynomial(square, &SERIES[by_type::<T, _>(6, 0)..]);
    let error = (cube * square).mul_add(series, n.mul_add(ln_2_low, small));
    let partial = Compensated::two_sum(n * ln_2_high, s + s);
    let whole = Compensated::two_sum(partial.sum, second);
    let (sum, error) = (whole.sum, error + partial.error + whole.error);
    let log = sum + error;
    let special = x.eq(0.0).select(f64::NEG_INFINITY, x);
    ((x.gt(0.0) & x.lt(f64::INFINITY)).select(log, special), error - (log - sum))
}

/// The sine of an angle between 0 and 2π.
#[inline(always)]
pub fn sin_one_turn<T: Real, S: Simd>(x: Vector<T, S>) -> Vector<T, S> {
    // (sin(r) / r - 1) / r² in powers of r², for |r| ≤ π / 2.
    let series: &[f64] = by_type::<T, &[f64]>(
        &[-2.4079237e-8, 2.7536422e-6, -0.00019841086, 0.0083333328, -0.1666666666],
        &[
            2.731365867494017e-15,
            -7.643963965925357e-13,
            1.6058977114074673e-10,
            -2.505210761393476e-8,
            2.7557319219139183e-6,
            -0.00019841269841254885,
            0.008333333333333316,
            -0.16666666666666666,
        ],
    );
    let pi = std::f64::consts::PI;
    let pi_rest = (pi - T::of(pi).to_f64()) + 1.2246467991473532e-16;
    let rounded = x.mul_add(1.0 / pi, rounder::<T>());
    let half_turns = rounded - rounder::<T>();
    let r = half_turns.mul_add(-pi_rest, half_turns.mul_add(-pi, x));
    let odd = rounded.shl_bits(8 * size_of::<T>() as u32 - 1);
    (polynomial(r * r, series) * (r * r)).mul_add(r, r).xor_bits(odd)
}
