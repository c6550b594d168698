use super::prelude::*;
use super::shape::{Shape, Window, expect_shape};
use super::{Layer, by_pointer};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Conv {
    pub size: usize,
    pub filters: usize,
    pub flip: u32,
    pub input: Shape,
    pub window: Window,
    pub dilation: [usize; 3],
    pub groups: usize,
}

impl Conv {
    pub fn new(filters: usize, flip: bool, input: Shape, window: Window) -> Self {
        Self {
            size: size_of::<Self>(),
            filters,
            flip: flip.into(),
            input,
            window,
            dilation: [0; 3],
            groups: 0,
        }
    }

    fn output(&self) -> Shape {
        self.window.spanning(self.dilation).output(self.input, self.filters)
    }

    /// The channels that one filter sees.
    fn channels(&self) -> usize {
        self.input.channels / self.groups.max(1)
    }

    /// Calls `body` with the columns of y and x and the cell of the filter in each product.
    fn for_products(&self, mut body: impl FnMut(usize, usize, usize)) {
        let (pairs, taps) =
            (self.window.pairs(self.input, self.dilation), self.window.taps(self.input));
        let (channels, plane) = (self.channels(), self.input.plane());
        for (filter, channel) in (0..self.filters * channels).map(|k| (k / channels, k % channels))
        {
            let group = filter / (self.filters / self.groups.max(1));
            for (output, window) in pairs.iter().enumerate() {
                for &(tap, input) in window {
                    let tap = if self.flip == 1 { taps - 1 - tap } else { tap };
                    body(
                        filter * pairs.len() + output,
                        (group * channels + channel) * plane + input,
                        (filter * channels + channel) * taps + tap,
                    );
                }
            }
        }
    }

    fn check(&self, t: &Trial<'_>, batch: usize) {
        expect_shape!(t, rk_conv_shape(self), self.output());
        let [inputs, outputs] = self.shapes(batch);
        let shapes = [outputs[0], inputs[0], inputs[1]];
        let [dy, x, w] = shapes.map(|(rows, cols)| t.random(rows, cols));
        let results @ [y, dx, dw] = &shapes.map(|(rows, cols)| t.stale(rows, cols));
        call!(t, rk_conv(*y, x, w, by_pointer(self)));
        call!(t, rk_conv_grad_data(*dx, w, dy, by_pointer(self)));
        call!(t, rk_conv_grad_filter(*dw, x, dy, by_pointer(self)));

        let mut sums = shapes.map(|(rows, cols)| vec![Sum::default(); rows * cols]);
        self.for_products(|o, j, k| {
            for i in 0..batch {
                let cells = [i * y.cols + o, i * x.cols + j, k];
                let [dy, x, w] = [dy.values()[cells[0]], x.values()[cells[1]], w.values()[k]];
                for ((sums, cell), term) in sums.iter_mut().zip(cells).zip([x * w, dy * w, dy * x])
                {
                    sums[cell] = sums[cell].plus(term);
                }
            }
        });
        for (result, sums) in results.iter().zip(sums) {
            result.expect(|i, j| sums[i * result.cols + j].like_blas());
        }
    }
}

impl Layer for Conv {
    fn shapes(&self, batch: usize) -> [Vec<(usize, usize)>; 2] {
        let filter = (self.filters, self.channels() * self.window.taps(self.input));
        [vec![(batch, self.input.cols()), filter], vec![(batch, self.output().cols())]]
    }

    fn forward(&self, t: &Trial<'_>, y: &[Matrix], inputs: &[Matrix]) {
        call!(t, rk_conv(y[0], inputs[0], inputs[1], by_pointer(self)));
    }

    fn backward(&self, t: &Trial<'_>, d_inputs: &[Matrix], inputs: &[Matrix], dy: &[Matrix]) {
        call!(t, rk_conv_grad_data(d_inputs[0], inputs[1], dy[0], by_pointer(self)));
        call!(t, rk_conv_grad_filter(d_inputs[1], inputs[0], dy[0], by_pointer(self)));
    }
}

pub const CASES: &[Case] = &[
    Case::swept("layer rk_conv and its gradients", |t| {
        let (input, large) = (Shape::random(t, 5), t.rows * t.cols > 3000);
        let window = Window::random(t, input, usize::from(!large));
        let filters = if large { 1 } else { 1 + t.below(4) };
        Conv::new(filters, t.below(2) == 0, input, window).check(t, t.rows);
    }),
    Case::swept("layer rk_conv with dilation and groups", |t| {
        let (input, large) = (Shape::random(t, 6), t.rows * t.cols > 3000);
        let window = Window::random(t, input, usize::from(!large));
        let dilation = [0, 1, 2].map(|a| {
            let room = (input.extents[a] + 2 * window.padding[a]).saturating_sub(1);
            t.below(4).min(room / window.extents[a].saturating_sub(1).max(1))
        });
        let groups =
            (1 + t.below(6)..7).find(|&count| input.channels.is_multiple_of(count)).unwrap_or(1);
        let conv = Conv::new(
            groups * if large { 1 } else { 1 + t.below(3) },
            t.below(2) == 0,
            input,
            window,
        );
        Conv { dilation, groups, ..conv }.check(t, t.rows);
    }),
    Case::large("layer rk_conv with groups of many channels and of one", |t| {
        for (channels, groups, filters, stride) in
            [(140, 2, 6, 1), (140, 2, 6, 2), (24, 24, 24, 1), (6, 3, 30, 1)]
        {
            let window = Window::new(&[3, 3], &[stride; 2], &[2, 1]);
            let conv = Conv::new(filters, stride == 2, Shape::new(channels, &[13, 22]), window);
            Conv { dilation: [2, 3, 0], groups, ..conv }.check(t, 5);
        }
    }),
    Case::large("layer rk_conv in many groups of few channels", |t| {
        let shapes: [(&[usize], &[usize]); 5] = [
            (&[7, 7], &[7, 7]),
            (&[4400], &[9]),
            (&[70, 45], &[3, 2]),
            (&[9, 6, 5], &[3, 1, 2]),
            (&[300, 1], &[4, 1]),
        ];
        for (extents, window) in shapes {
            let (groups, channels, filters) =
                t.pick(&[(2, 1, 1), (19, 1, 1), (5, 1, 2), (9, 3, 2)]);
            let each = |value: &dyn Fn(usize) -> usize| {
                window.iter().map(|&extent| value(extent)).collect::<Vec<_>>()
            };
            let window = Window::new(
                window,
                &each(&|_| 1 + t.below(3)),
                &each(&|extent| t.below(extent + 2)),
            );
            let conv = Conv::new(
                groups * filters,
                t.below(2) == 0,
                Shape::new(groups * channels, extents),
                window,
            );
            let dilation = [1 + usize::from(extents[0] > 7) * t.below(3), 1, 1];
            Conv { dilation, groups, ..conv }.check(t, 1 + t.below(3));
        }
    }),
    Case::large("layer rk_conv in tiles that end inside a line", |t| {
        for (batch, stride) in [(1, [1, 1]), (2, [1, 2]), (3, [2, 3])] {
            let window = Window::new(&[3, 4], &stride, &[1, 2]);
            Conv::new(3, batch == 2, Shape::new(50, &[11, 25]), window).check(t, batch);
        }
    }),
    Case::large("layer rk_conv of maps so small that a tile joins several", |t| {
        for (extents, stride) in [([3, 3], 1), ([7, 5], 1), ([9, 1], 1), ([6, 7], 2)] {
            let window = Window::new(&[3, 3], &[stride; 2], &[1, 1]);
            Conv::new(7, t.below(2) == 0, Shape::new(67, &extents), window).check(t, 21);
        }
    }),
    Case::large("layer rk_conv whose filter's gradient is summed in parts", |t| {
        let window = Window::new(&[5, 1], &[1, 1], &[2, 0]);
        Conv::new(20, false, Shape::new(2, &[700, 1]), window).check(t, 6);
    }),
    Case::once("layer rk_conv with a window as large as the input, or of an empty batch", |t| {
        let window = Window::new(&[100, 190], &[1, 1], &[0, 0]);
        Conv::new(2, false, Shape::new(1, &[101, 199]), window).check(t, 3);
        let conv = Conv::new(1, false, Shape::new(1, &[3]), Window::new(&[2], &[1], &[1 << 40]));
        let (y, x) = (t.strided(t.real, [0, (2 << 40) + 2, 0], |_, _| 0.0), t.random(0, 3));
        call!(t, rk_conv(y, x, t.random(1, 2), by_pointer(&conv)));
    }),
    Case::once("layer rk_conv of a known answer", |t| {
        for (flip, expected) in [
            (false, [vec![5.0, 8.0], vec![1.0, 3.0, 2.0], vec![3.0, 5.0]]),
            (true, [vec![4.0, 7.0], vec![2.0, 3.0, 1.0], vec![5.0, 3.0]]),
        ] {
            let conv: &dyn Layer =
                &Conv::new(1, flip, Shape::new(1, &[3]), Window::new(&[2], &[1], &[0]));
            let inputs = vec![vec![1.0, 2.0, 3.0], vec![1.0, 2.0]];
            assert_eq!(conv.outputs(t, 1, &inputs), expected[..1]);
            assert_eq!(conv.gradients(t, 1, &inputs, &vec![vec![1.0, 1.0]]), expected[1..]);
        }
    }),
];
