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
    pub count_padding: u32,
}

impl Pool {
    pub fn new(mode: u32, input: Shape, window: Window) -> Self {
        Self { size: size_of::<Self>(), mode, input, window, count_padding: 0 }
    }

    fn output(&self) -> Shape {
        self.window.output(self.input, self.input.channels)
    }

    fn divisor(&self, window: &[usize]) -> f64 {
        (if self.count_padding == 1 { self.window.taps(self.input) } else { window.len() }) as f64
    }

    fn mean(&self, x: &[f64], window: &[usize]) -> Expected {
        Sum::of(window.iter().map(|&j| x[j] / self.divisor(window))).within(4.0)
    }

    /// For each column of the output, the input's columns in its window.
    fn windows(&self) -> Vec<Vec<usize>> {
        let (pairs, plane) = (self.window.pairs(self.input, [1; 3]), self.input.plane());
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
    let global = Window::new(&input.extents, &[1; 3], &[]);
    let is_global = t.below(6) == 0 && input.plane() < 3000;
    let pool = Pool::new(mode, input, if is_global { global } else { Window::random(t, input, 0) });
    let pool = Pool { count_padding: t.below(2) as u32, ..pool };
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
        _ => pool.mean(x.row(i), &windows[o]),
    });

    let (dx, dy) = (t.stale(t.rows, input.cols()), t.random(t.rows, windows.len()));
    call!(t, rk_pool_grad(dx, x, dy, by_pointer(&pool)));
    let mut sums = vec![Sum::default(); t.rows * input.cols()];
    for (i, sums) in sums.chunks_mut(input.cols()).enumerate() {
        for (window, dy) in windows.iter().zip(dy.row(i)) {
            let winner = [first_max(x.row(i), window)];
            let (takers, divisor) =
                if mode == MAX { (&winner[..], 1.0) } else { (&window[..], pool.divisor(window)) };
            takers.iter().for_each(|&j| sums[j] = sums[j].plus(dy / divisor));
        }
    }
    dx.expect(|i, j| sums[i * input.cols() + j].like_blas());
}

pub const CASES: &[Case] = &[
    Case::swept("layer rk_pool and its gradient, max", |t| check(t, MAX)),
    Case::swept("layer rk_pool and its gradient, average", |t| check(t, AVERAGE)),
    Case::once("layer rk_pool averages a long window accurately", |t| {
        // Along a line, across lines, and over a whole plane.
        const LEN: usize = 100_000;
        for (plane, window) in [([2, LEN], [1, LEN]), ([LEN, 2], [LEN, 1]), ([2, LEN], [2, LEN])] {
            let pool =
                Pool::new(AVERAGE, Shape::new(1, &plane), Window::new(&window, &[1, 1], &[]));
            let (x, windows) = (t.matrix(1, 2 * LEN, |_, _| t.between(1.0, 1.1)), pool.windows());
            let y = t.stale(1, windows.len());
            call!(t, rk_pool(y, x, by_pointer(&pool)));
            y.expect(|_, o| pool.mean(x.row(0), &windows[o]));
        }
    }),
];
