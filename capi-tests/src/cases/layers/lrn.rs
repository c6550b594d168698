use super::prelude::*;
use super::shape::{Shape, expect_shape};
use super::{Layer, by_pointer};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Lrn {
    pub size: usize,
    pub input: Shape,
    pub n: usize,
    pub alpha: f64,
    pub beta: f64,
    pub k: f64,
}

impl Lrn {
    pub fn new(input: Shape, n: usize, [alpha, beta, k]: [f64; 3]) -> Self {
        Self { size: size_of::<Self>(), input, n, alpha, beta, k }
    }

    fn random(t: &Trial<'_>) -> Self {
        let parameters =
            [t.between(0.0, 2.0), t.pick(&[0.75, t.between(0.0, 1.5)]), t.between(0.5, 2.0)];
        Self::new(Shape::random(t, 90), t.pick(&[1, 2, 3, 4, 5, 5, 9]), parameters)
    }

    /// The columns within `before` channels below column `j` and `after` above it.
    fn around(&self, j: usize, before: usize, after: usize) -> impl Iterator<Item = usize> {
        let plane = self.input.plane();
        let channels =
            (j / plane).saturating_sub(before)..(j / plane + after + 1).min(self.input.channels);
        channels.map(move |channel| channel * plane + j % plane)
    }

    fn base(&self, x: &[f64], j: usize) -> f64 {
        let squares = Sum::of(self.around(j, (self.n - 1) / 2, self.n / 2).map(|j| x[j] * x[j]));
        self.k + self.alpha / self.n as f64 * squares.value()
    }
}

impl Layer for Lrn {
    fn shapes(&self, batch: usize) -> [Vec<(usize, usize)>; 2] {
        [vec![(batch, self.input.cols())], vec![(batch, self.input.cols())]]
    }

    fn forward(&self, t: &Trial<'_>, y: &[Matrix], x: &[Matrix]) {
        call!(t, rk_lrn(y[0], x[0], by_pointer(self)));
    }

    fn backward(&self, t: &Trial<'_>, dx: &[Matrix], x: &[Matrix], dy: &[Matrix]) {
        call!(t, rk_lrn_grad(dx[0], x[0], dy[0], by_pointer(self)));
    }
}

pub const CASES: &[Case] = &[
    Case::swept("layer rk_lrn", |t| {
        let lrn = Lrn::random(t);
        expect_shape!(t, rk_lrn_shape(&lrn), lrn.input);
        let x = t.random(t.rows, lrn.input.cols());
        let y = t.pick(&[x.clone(), t.stale(x.rows, x.cols)]);
        call!(t, rk_lrn(y, x, by_pointer(&lrn)));
        y.expect(|i, j| Ulps(x.at(i, j) * lrn.base(x.row(i), j).powf(-lrn.beta), 12.0));
    }),
    Case::swept("layer rk_lrn_grad", |t| {
        let lrn @ Lrn { n, alpha, beta, .. } = Lrn::random(t);
        let (x, dy) = (t.random(t.rows, lrn.input.cols()), t.random(t.rows, lrn.input.cols()));
        let dx = t.pick(&[x.clone(), dy.clone(), t.stale(x.rows, x.cols)]);
        call!(t, rk_lrn_grad(dx, x, dy, by_pointer(&lrn)));
        dx.expect(|i, j| {
            let (x, dy) = (x.row(i), dy.row(i));
            let weight = -2.0 * alpha * beta / n as f64 * x[j];
            let through = |c: usize| weight * dy[c] * x[c] * lrn.base(x, c).powf(-beta - 1.0);
            let terms = lrn.around(j, n / 2, (n - 1) / 2).map(through);
            Sum::of(terms).plus(dy[j] * lrn.base(x, j).powf(-beta)).within(16.0)
        });
    }),
    Case::once("layer rk_lrn with settings beyond a float's range", |t| {
        let (x, y) = (t.matrix(1, 2, |_, _| 0.0), t.stale(1, 2));
        for (settings, phrase) in [
            ([1.0, 0.75, 1e-50], "k is 1e-50"),
            ([1.0, 0.75, 1e50], "k is 1e50"),
            ([1e50, 0.75, 1.0], "alpha is 1e50"),
            ([1.0, 1e50, 1.0], "beta is 1e50"),
        ] {
            let lrn = Lrn::new(Shape::new(2, &[]), 3, settings);
            if t.real == DType::F64 {
                call!(t, rk_lrn(y, x, by_pointer(&lrn)));
                y.expect(|_, _| Exact(0.0));
            } else {
                attempt!(t, rk_lrn(y, x, by_pointer(&lrn)))
                    .is_refused(RK_ERROR_ARGUMENT, &[phrase, "f32"]);
                attempt!(t, rk_lrn_grad(y, x, x, by_pointer(&lrn)))
                    .is_refused(RK_ERROR_ARGUMENT, &[phrase]);
            }
        }
    }),
    Case::once("layer rk_lrn of one channel", |t| {
        let lrn = Lrn::new(Shape::new(1, &[2]), 1, [1e-4, 0.75, 2.0]);
        let x = t.matrix(1, 2, |_, j| [1.0, 2.0][j]);
        call!(t, rk_lrn(x, x, by_pointer(&lrn)));
        x.expect(|_, j| Ulps([0.594581260843431, 1.1890287651464355][j], 3.0));
    }),
];
