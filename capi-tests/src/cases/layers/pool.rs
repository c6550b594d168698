use super::prelude::*;
use super::shape::{Shape, Window, expect_shape};
use super::{Layer, by_pointer};

pub const MAX: u32 = 1;
pub const AVERAGE: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pool {
    pub size: usize,
    pub mode: u32,
    pub input: Shape,
    pub window: Window,
}

impl Pool {
    pub fn new(mode: u32, input: Shape, window: Window) -> Self {
        Self { size: size_of::<Self>(), mode, input, window }
    }

    fn output(&self) -> Shape {
        self.window.output(self.input, self.input.channels)
    }

    /// For each column of the output, the input's columns in its window.
    fn windows(&self) -> Vec<Vec<usize>> {
        let (pairs, plane) = (self.window.pairs(self.input), self.input.plane());
        let in_channel = |channel: usize| {
            pairs
                .iter()
                .map(move |pairs| pairs.iter().map(|pair| channel * plane + pair.1).collect())
        };
        (0..self.input.channels).flat_map(in_channel).collect()
    }
}

impl Layer for Pool {
    fn shapes(&self, batch: usize) -> [Vec<(usize, usize)>; 2] {
        [vec![(batch, self.input.cols())], vec![(batch, self.output().cols())]]
    }

    fn forward(&self, t: &Trial<'_>, y: &[Matrix], x: &[Matrix]) {
        call!(t, rk_pool(y[0], x[0], by_pointer(self)));
    }

    fn backward(&self, t: &Trial<'_>, dx: &[Matrix], x: &[Matrix], dy: &[Matrix]) {
        call!(t, rk_pool_grad(dx[0], x[0], dy[0], by_pointer(self)));
    }
}

fn first_max(x: &[f64], window: &[usize]) -> usize {
    let better = |best: usize, j: usize| x[j] > x[best] || x[j].is_nan() && !x[best].is_nan();
    window.iter().copied().reduce(|best, j| if better(best, j) { j } else { best }).unwrap()
}

fn check(t: &Trial<'_>, mode: u32) {
    let input = Shape::random(t, 4);
    let pool = Pool::new(mode, input, Window::random(t, input, 0));
    expect_shape!(t, rk_pool_shape(&pool), pool.output());
    let windows = pool.windows();
    // Few distinct values make ties, also with the padding's -inf.
    let x = t.matrix(t.rows, input.cols(), |_, _| match t.special {
        true if mode == MAX => t.pick(&[-INF, -INF, -INF, -1.0, 2.0, 2.0, INF, NAN]),
        _ => t.value(),
    });
    let y = t.stale(t.rows, windows.len());
    call!(t, rk_pool(y, x, by_pointer(&pool)));
    y.expect(|i, o| match mode {
        MAX => Epsilons(x.at(i, first_max(x.row(i), &windows[o])), 0.0),
        _ => Sum::of(windows[o].iter().map(|&j| x.at(i, j) / windows[o].len() as f64)).within(4.0),
    });

    let (dx, dy) = (t.stale(t.rows, input.cols()), t.random(t.rows, windows.len()));
    call!(t, rk_pool_grad(dx, x, dy, by_pointer(&pool)));
    let mut sums = vec![Sum::default(); t.rows * input.cols()];
    for (i, sums) in sums.chunks_mut(input.cols()).enumerate() {
        for (window, dy) in windows.iter().zip(dy.row(i)) {
            let winner = [first_max(x.row(i), window)];
            let takers = if mode == MAX { &winner } else { &window[..] };
            takers.iter().for_each(|&j| sums[j] = sums[j].plus(dy / takers.len() as f64));
        }
    }
    dx.expect(|i, j| sums[i * input.cols() + j].like_blas());
}

pub const CASES: &[Case] = &[
    Case::swept("layer rk_pool and its gradient, max", |t| check(t, MAX)),
    Case::swept("layer rk_pool and its gradient, average", |t| check(t, AVERAGE)),
    Case::once("layer rk_pool averages a long window accurately", |t| {
        for extents in [[1, 200_000], [200_000, 1]] {
            let pool =
                Pool::new(AVERAGE, Shape::new(1, &extents), Window::new(&extents, &[1, 1], &[]));
            let (x, y) = (t.matrix(1, 200_000, |_, _| t.between(1.0, 1.1)), t.stale(1, 1));
            call!(t, rk_pool(y, x, by_pointer(&pool)));
            y.expect(|_, _| Ulps(Sum::of(x.row(0).iter().copied()).value() / 200_000.0, 4.0));
        }
    }),
];
