use std::ptr::NonNull;

use super::dropout::Dropout;
use super::prelude::*;
use super::shape::Shape;
use super::{Layer, Values, by_pointer, dot, filled, random, stale};

pub const RELU: u32 = 1;
pub const TANH: u32 = 2;
pub const LSTM: u32 = 3;
pub const GRU: u32 = 4;

const NONE: Option<Matrix> = None;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Rnn {
    pub size: usize,
    pub cell: u32,
    pub bidirectional: u32,
    pub skip_input: u32,
    pub steps: usize,
    pub batch: usize,
    pub input_size: usize,
    pub hidden_size: usize,
    pub layers: usize,
    pub dropout: f64,
    pub seed: u64,
    pub offset: u64,
    pub lengths: Option<NonNull<usize>>,
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

impl Rnn {
    pub fn new(
        cell: u32,
        [steps, batch, input_size, hidden_size, layers]: [usize; 5],
        [both, skip]: [bool; 2],
    ) -> Self {
        let (size, bidirectional, skip_input) = (size_of::<Self>(), both.into(), skip.into());
        Self {
            size,
            cell,
            bidirectional,
            skip_input,
            steps,
            batch,
            input_size,
            hidden_size,
            layers,
            ..Self::default()
        }
    }

    /// The lengths are never freed, so that the settings stay `Copy`.
    pub fn with_lengths(self, lengths: Vec<usize>) -> Self {
        assert_eq!(lengths.len(), self.batch);
        Self { lengths: NonNull::new(lengths.leak().as_mut_ptr()), ..self }
    }

    fn length(&self, sequence: usize) -> usize {
        // SAFETY: `with_lengths` has left one for each sequence.
        self.lengths.map_or(self.steps, |lengths| unsafe { lengths.add(sequence).read() })
    }

    fn random(t: &Trial<'_>, cells: &[u32]) -> Self {
        let (hidden, skip) = (1 + t.cols.saturating_sub(1) % 40, t.below(3) == 0);
        let input = if skip { hidden } else { 1 + t.below(20) };
        let extents = [t.below(6), t.rows % 6, input, hidden, 1 + t.below(3)];
        let net = Self::new(t.pick(cells), extents, [t.below(2) == 0, skip]);
        let lengths = (0..net.batch).map(|_| t.below(net.steps + 1)).collect();
        let net = if t.below(2) == 0 { net.with_lengths(lengths) } else { net };
        Self {
            dropout: t.pick(&[0.0, 0.0, 0.25, 0.25, 1.0]),
            seed: t.bits(),
            offset: t.bits(),
            ..net
        }
    }

    /// The output's columns, a state's rows, and the lengths of the weights and of the reserve.
    fn sizes(&self) -> [usize; 4] {
        let mut sizes = [0; 4];
        assert_eq!(crate::raw!(rk_rnn_shape(&raw mut sizes, by_pointer(self)) -> i32), RK_OK);
        sizes
    }

    /// Random inputs, with weights that keep the gates away from saturation.
    fn inputs(&self, t: &Trial<'_>) -> Values {
        let mut inputs = random(t, &self.shapes(self.batch)[0]);
        let scale = 1.0 / (self.hidden_size.max(self.input_size) as f64).sqrt();
        inputs[1].iter_mut().for_each(|weight| *weight = t.real.round(*weight * scale));
        // What lies past the end of a sequence must not count.
        for (row, x) in inputs[0].chunks_mut(self.input_size).enumerate() {
            if row / self.batch >= self.length(row % self.batch) {
                x.fill(NAN);
            }
        }
        inputs
    }

    /// One step from the input's terms `a` and the recurrent terms `b` of each gate.
    fn step(&self, h: &mut [f64], c: &mut [f64], a: &[f64], b: &[f64]) {
        for (j, (h, c)) in h.iter_mut().zip(c).enumerate() {
            let at = |gate: usize| gate * self.hidden_size + j;
            let sum = |gate| a[at(gate)] + b[at(gate)];
            *h = match self.cell {
                RELU => sum(0).max(0.0),
                TANH => sum(0).tanh(),
                LSTM => {
                    *c = sigmoid(sum(1)) * *c + sigmoid(sum(0)) * sum(2).tanh();
                    sigmoid(sum(3)) * c.tanh()
                }
                _ => {
                    let new = (a[at(2)] + sigmoid(sum(0)) * b[at(2)]).tanh();
                    (1.0 - sigmoid(sum(1))) * new + sigmoid(sum(1)) * *h
                }
            };
        }
    }

    /// y, hy and cy from x, the weights, hx and cx, one sequence at a time.
    fn reference(&self, inputs: &Values) -> Values {
        let (units, directions) = (self.hidden_size, 1 + self.bidirectional as usize);
        let gate_cols = [1, 1, 4, 3][self.cell as usize - 1] * units;
        let (mut x, mut weights, mut h) = (inputs[0].clone(), &inputs[1][..], inputs[2].clone());
        let mut c = inputs.get(3).unwrap_or(&h).clone();
        for layer in 0..self.layers {
            let skips = layer == 0 && self.skip_input == 1;
            let cols = if layer == 0 { self.input_size } else { directions * units };
            let mut y = vec![0.0; self.steps * self.batch * directions * units];
            for direction in 0..directions {
                let [w_ih, w_hh, b_ih, b_hh] = [if skips { 0 } else { cols }, units, 1, 1]
                    .map(|cols| weights.split_off(..gate_cols * cols).unwrap());
                let affine = |matrix: &[f64], v: &[f64], bias: &[f64]| -> Vec<f64> {
                    let product =
                        |k: usize| matrix[k * v.len()..].iter().zip(v).map(|(w, v)| w * v).sum();
                    (0..gate_cols)
                        .map(|k| {
                            bias[k] + if matrix.is_empty() { v[k % units] } else { product(k) }
                        })
                        .collect()
                };
                for (sequence, done) in
                    (0..self.batch).flat_map(|k| (0..self.length(k)).map(move |done| (k, done)))
                {
                    let row =
                        [done, self.length(sequence) - 1 - done][direction] * self.batch + sequence;
                    let state = ((layer * directions + direction) * self.batch + sequence) * units;
                    let (h, c) = (&mut h[state..][..units], &mut c[state..][..units]);
                    let (a, b) =
                        (affine(w_ih, &x[row * cols..][..cols], b_ih), affine(w_hh, h, b_hh));
                    self.step(h, c, &a, &b);
                    y[(row * directions + direction) * units..][..units].copy_from_slice(h);
                }
            }
            if layer + 1 < self.layers {
                let mask = Dropout::new(Shape::default(), self.dropout, self.seed, self.offset);
                for (cell, y) in (layer * y.len()..).zip(&mut y) {
                    *y = if mask.keeps(cell) { *y / (1.0 - self.dropout) } else { 0.0 };
                }
            }
            x = y;
        }
        assert!(weights.is_empty(), "rk_rnn_shape counts other weights");
        [x, h, c][..inputs.len() - 1].to_vec()
    }

    /// Leaves out some optional operands. An input that is left out becomes the zeros it stands for.
    fn some_inputs(
        t: &Trial<'_>,
        shapes: &[(usize, usize)],
        values: &mut Values,
        required: usize,
    ) -> Vec<Option<Matrix>> {
        let mut given: Vec<_> = filled(t, shapes, values).into_iter().map(Some).collect();
        for (given, values) in given.iter_mut().zip(values).skip(required) {
            if t.below(3) == 0 {
                *given = None;
                values.fill(0.0);
            }
        }
        given.push(None);
        given
    }

    fn some_outputs(t: &Trial<'_>, shapes: &[(usize, usize)]) -> Vec<Option<Matrix>> {
        let wanted = |(k, output)| (k == 0 || t.below(3) != 0).then_some(output);
        stale(t, shapes).into_iter().enumerate().map(wanted).chain([None]).collect()
    }

    fn check_outputs(&self, t: &Trial<'_>) {
        let ([input_shapes, output_shapes], mut values) = (self.shapes(self.batch), self.inputs(t));
        let (x, y) = (
            Self::some_inputs(t, &input_shapes, &mut values, 2),
            Self::some_outputs(t, &output_shapes),
        );
        let reserve = (t.below(2) == 0).then(|| t.stale(1, self.sizes()[3]));
        call!(t, rk_rnn(y[0], y[1], y[2], reserve, x[0], x[2], x[3], x[1], by_pointer(self)));
        reserve.inspect(|reserve| _ = reserve.result());
        for (output, expected) in y.iter().zip(self.reference(&values)) {
            let near = |value: f64| Epsilons(value, 16.0 * (1.0 + value.abs()));
            output
                .iter()
                .for_each(|output| output.expect(|i, j| near(expected[i * output.cols + j])));
        }
    }

    /// Compares each gradient, along a random direction, with the slope of the reference.
    fn check_gradients(&self, t: &Trial<'_>) {
        const STEP: f64 = 1e-6;
        let ([input_shapes, output_shapes], mut values) = (self.shapes(self.batch), self.inputs(t));
        let mut upstream = random(t, &output_shapes);
        let (x, dy) = (
            Self::some_inputs(t, &input_shapes, &mut values, 2),
            Self::some_inputs(t, &output_shapes, &mut upstream, 1),
        );
        let dx = Self::some_outputs(t, &input_shapes);
        self.call_grad(t, &dx, &x, &dy);
        for (k, gradient) in dx.iter().enumerate() {
            let Some(gradient) = gradient else { continue };
            let direction = random(t, &input_shapes[k..=k]);
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = values.clone();
                moved[k].iter_mut().zip(&direction[0]).for_each(|(x, along)| *x += step * along);
                dot(&self.reference(&moved), &upstream)
            });
            let (slope, ours) = (
                (above.value() - below.value()) / (2.0 * STEP),
                dot(&vec![gradient.result()], &direction),
            );
            let allowed = 16.0 * t.real.epsilon() * (1.0 + ours.magnitude)
                + 1e-8 * (1.0 + slope.abs() + above.magnitude.sqrt());
            assert!(
                (slope - ours.value()).abs() <= allowed,
                "input {k}: {} against {slope}",
                ours.value()
            );
        }
    }

    fn call_grad(
        &self,
        t: &Trial<'_>,
        dx: &[Option<Matrix>],
        x: &[Option<Matrix>],
        dy: &[Option<Matrix>],
    ) {
        let reserve = self.reserve(t, x);
        call!(
            t,
            rk_rnn_grad(
                dx[0],
                dx[2],
                dx[3],
                dx[1],
                x[0],
                x[1],
                reserve,
                dy[0],
                dy[1],
                dy[2],
                by_pointer(self)
            )
        );
    }

    fn reserve(&self, t: &Trial<'_>, x: &[Option<Matrix>]) -> Matrix {
        let [cols, _, _, len] = self.sizes();
        let (y, reserve) = (t.stale(self.steps * self.batch, cols), t.stale(1, len));
        call!(t, rk_rnn(y, NONE, NONE, reserve, x[0], x[2], x[3], x[1], by_pointer(self)));
        for output in [&y, &reserve] {
            output.result();
        }
        reserve
    }
}

/// The matrices as optional operands, with the cell state left out if there is none.
fn given(matrices: &[Matrix]) -> Vec<Option<Matrix>> {
    matrices.iter().cloned().map(Some).chain([None]).collect()
}

/// The inputs are x, the weights, hx and cx, and the outputs y, hy and cy.
impl Layer for Rnn {
    fn shapes(&self, _: usize) -> [Vec<(usize, usize)>; 2] {
        let ([cols, state_rows, weights, _], rows) = (self.sizes(), self.steps * self.batch);
        let states = vec![(state_rows, self.hidden_size); 1 + usize::from(self.cell == LSTM)];
        [
            [&[(rows, self.input_size), (1, weights)], &states[..]].concat(),
            [&[(rows, cols)], &states[..]].concat(),
        ]
    }

    fn forward(&self, t: &Trial<'_>, outputs: &[Matrix], inputs: &[Matrix]) {
        let (y, x) = (given(outputs), given(inputs));
        call!(t, rk_rnn(y[0], y[1], y[2], NONE, x[0], x[2], x[3], x[1], by_pointer(self)));
    }

    fn backward(
        &self,
        t: &Trial<'_>,
        d_inputs: &[Matrix],
        inputs: &[Matrix],
        d_outputs: &[Matrix],
    ) {
        self.call_grad(t, &given(d_inputs), &given(inputs), &given(d_outputs));
    }
}

pub const CASES: &[Case] = &[
    Case::swept("layer rk_rnn", |t| Rnn::random(t, &[RELU, TANH, LSTM, GRU]).check_outputs(t)),
    // Among so many units, a step would cross a ReLU's corner. Its gradient is in the small cases.
    Case::swept("layer rk_rnn_grad", |t| Rnn::random(t, &[TANH, LSTM, GRU]).check_gradients(t)),
    Case::large("layer rk_rnn on several threads", |t| {
        for (cell, sizes) in
            [(LSTM, [6, 13, 9, 67, 2]), (GRU, [6, 13, 9, 67, 2]), (LSTM, [2, 3, 5, 190, 1])]
        {
            let net = Rnn { dropout: 0.25, ..Rnn::new(cell, sizes, [true, false]) };
            let lengths = (0..net.batch).map(|_| t.below(net.steps + 1)).collect();
            for net in [net, net.with_lengths(lengths)] {
                net.check_outputs(t);
                net.check_gradients(t);
            }
        }
    }),
];
