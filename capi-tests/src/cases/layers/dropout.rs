use super::prelude::*;
use super::shape::{Shape, expect_shape};
use super::{Layer, by_pointer};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dropout {
    pub size: usize,
    pub input: Shape,
    pub probability: f64,
    pub seed: u64,
    pub offset: u64,
}

impl Dropout {
    pub fn new(input: Shape, probability: f64, seed: u64, offset: u64) -> Self {
        Self { size: size_of::<Self>(), input, probability, seed, offset }
    }

    /// The stream as the manual gives it.
    pub fn keeps(&self, cell: usize) -> bool {
        let split = |value: u64| [value & 0xffff_ffff, value >> 32];
        let (mut counter, mut key) =
            ([split(cell as u64 / 4), split(self.offset)], split(self.seed));
        for _ in 0..10 {
            let products = [split(counter[1][0] * 0xCD9E_8D57), split(counter[0][0] * 0xD251_1F53)];
            counter = [0, 1].map(|k| [products[k][1] ^ counter[k][1] ^ key[k], products[k][0]]);
            key = [split(key[0] + 0x9E37_79B9)[0], split(key[1] + 0xBB67_AE85)[0]];
        }
        counter.as_flattened()[cell % 4] as f64 >= self.probability * 2_f64.powi(32)
    }

    fn kept(&self, t: &Trial<'_>) -> Vec<bool> {
        let ones = t.matrix(1, self.input.cols(), |_, _| 1.0);
        call!(t, rk_dropout(ones, ones, by_pointer(self)));
        ones.result().into_iter().map(|y| y != 0.0).collect()
    }
}

impl Layer for Dropout {
    fn shapes(&self, batch: usize) -> [Vec<(usize, usize)>; 2] {
        [vec![(batch, self.input.cols())], vec![(batch, self.input.cols())]]
    }

    fn forward(&self, t: &Trial<'_>, y: &[Matrix], x: &[Matrix]) {
        call!(t, rk_dropout(y[0], x[0], by_pointer(self)));
    }

    fn backward(&self, t: &Trial<'_>, dx: &[Matrix], _: &[Matrix], dy: &[Matrix]) {
        call!(t, rk_dropout_grad(dx[0], dy[0], by_pointer(self)));
    }
}

pub const CASES: &[Case] = &[
    Case::swept("layer rk_dropout and its gradient", |t| {
        let (cols, p) =
            (t.cols.max(1), t.pick(&[0.0, 1.0, 0.5, t.between(0.0, 0.99), t.between(0.0, 0.99)]));
        let dropout = Dropout::new(Shape::new(cols, &[]), p, t.bits(), t.bits());
        expect_shape!(t, rk_dropout_shape(&dropout), dropout.input);
        let x = t.matrix(t.rows, cols, |_, _| t.value());
        let (y, dx) = (t.stale(t.rows, cols), t.pick(&[x.clone(), t.stale(t.rows, cols)]));
        call!(t, rk_dropout(y, x, by_pointer(&dropout)));
        call!(t, rk_dropout_grad(dx, x, by_pointer(&dropout)));
        for output in [y, dx] {
            output.expect(|i, j| match dropout.keeps(i * cols + j) {
                true => Ulps(x.at(i, j) / (1.0 - p), 2.0),
                false => Exact(0.0),
            });
        }
    }),
    Case::once("layer rk_dropout's stream is Philox4x32-10", |t| {
        // The generator's known answer for a key and a counter of 0.
        for (cell, word) in
            [0x6627_e8d5_u32, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8].into_iter().enumerate()
        {
            for (bound, kept) in [(word, true), (word + 1, false)] {
                let dropout =
                    Dropout::new(Shape::new(4, &[]), f64::from(bound) / 2_f64.powi(32), 0, 0);
                assert_eq!(dropout.kept(t)[cell], kept);
            }
        }
    }),
    Case::once("layer rk_dropout's masks are independent between steps and seeds", |t| {
        let masks = [(7, 0), (7, 1), (8, 0), (7, 1 << 32)]
            .map(|(seed, offset)| Dropout::new(Shape::new(40_000, &[]), 0.3, seed, offset).kept(t));
        for (a, first) in masks.iter().enumerate() {
            for (b, second) in masks.iter().enumerate() {
                let both =
                    first.iter().zip(second).filter(|&(&a, &b)| a && b).count() as f64 / 40_000.0;
                // Four standard deviations.
                assert!(
                    (both - if a == b { 0.7 } else { 0.49 }).abs() < 0.01,
                    "{a} and {b}: {both}"
                );
            }
        }
    }),
];
