use super::prelude::*;
use crate::cases::elementwise::sigmoid;

/// The inputs of a step. They lie within ±1, so every value and gradient is of the order of 1.
struct Step {
    x: Matrix,
    peepholes: Matrix,
    len: usize,
    has_dropout: bool,
}

/// One unit in one row, going forward.
struct Unit {
    /// The input gate, the forget gate, the candidate, the output gate and the squashed cell.
    values: [f64; 5],
    before: f64,
    cell: f64,
    peepholes: [f64; 3],
    kept: [f64; 3],
}

impl Step {
    fn new(t: &Trial<'_>) -> Self {
        let (len, has_dropout) = (t.cols.min(300), t.below(2) == 0);
        let x = t.random(t.rows.min(4000), 5 * len + 3 * usize::from(has_dropout));
        Self { x, peepholes: t.random(3, len), len, has_dropout }
    }

    fn unit(&self, i: usize, j: usize) -> Unit {
        let part = |k: usize| self.x.at(i, k * self.len + j);
        let kept =
            [0, 1, 2].map(|k| if self.has_dropout { self.x.at(i, 5 * self.len + k) } else { 1.0 });
        let (before, peepholes) = (part(4), [0, 1, 2].map(|k| self.peepholes.at(k, j)));
        let [input, forget] = [0, 1].map(|k| sigmoid(part(k) + peepholes[k] * before));
        let cell = kept[1] * forget * before + kept[0] * input * part(2).tanh();
        let values =
            [input, forget, part(2).tanh(), sigmoid(part(3) + peepholes[2] * cell), cell.tanh()];
        Unit { values, before, cell, peepholes, kept }
    }
}

impl Unit {
    fn slope(&self, k: usize) -> f64 {
        let y = self.values[k];
        if matches!(k, 2 | 4) { 1.0 - y * y } else { y - y * y }
    }

    /// The gradient of each part of the input. A nonlinearity's input is pushed towards 0 by `pushes`.
    fn gradient(&self, [d_cell, d_hidden]: [f64; 2], pushes: [f64; 5]) -> [f64; 5] {
        let Self {
            values: [input, forget, candidate, output, squashed],
            before,
            peepholes,
            kept,
            ..
        } = *self;
        let centred =
            |k: usize| if matches!(k, 2 | 4) { self.values[k] } else { 2.0 * self.values[k] - 1.0 };
        let through = |k: usize, d_value: f64| self.slope(k) * d_value - pushes[k] * centred(k);
        let d_output = through(3, d_hidden * kept[2] * squashed);
        let d_cell = d_cell + through(4, d_hidden * kept[2] * output) + d_output * peepholes[2];
        let (d_input, d_forget) =
            (through(0, d_cell * kept[0] * candidate), through(1, d_cell * kept[1] * before));
        let d_before = d_cell * kept[1] * forget + d_input * peepholes[0] + d_forget * peepholes[1];
        [d_input, d_forget, through(2, d_cell * kept[0] * input), d_output, d_before]
    }
}

fn backward(t: &Trial<'_>) {
    let step = Step::new(t);
    let Step { ref x, ref peepholes, len, has_dropout } = step;
    let (rows, count, doubles) =
        (x.rows, 8.0, || t.typed(DType::F64, 5, len, |_, _| t.between(0.0, 4.0)));
    let (dy, values, slopes_in) = (t.random(rows, 2 * len), doubles(), doubles());
    let slopes = if t.below(2) == 0 { slopes_in.clone() } else { doubles() };
    let settings = t.matrix(1, 10, |_, _| t.between(0.1, 0.4));
    let (dx, d_peepholes, repaired) = (t.stale(rows, 5 * len), t.stale(3, len), t.stale(5, len));
    let (wants_dx, wants_sums) =
        t.pick(&[(true, true), (true, true), (true, false), (false, true)]);
    let given =
        |m: &Matrix, is_wanted: bool| if is_wanted { m.address() } else { std::ptr::null_mut() };
    let launch = (Dim3(len.div_ceil(32) as u32, 1, 1), Dim3(32, 8, 1));
    kaldi!(
        t,
        diff_lstm_nonlinearity(
            ..launch,
            N(len),
            u32::from(has_dropout),
            N(rows),
            *x,
            N(x.stride),
            *peepholes,
            N(peepholes.stride),
            dy,
            N(dy.stride),
            slopes_in,
            N(slopes_in.stride),
            settings,
            Plain(count),
            given(&dx, wants_dx),
            N(dx.stride),
            given(&d_peepholes, wants_sums),
            N(d_peepholes.stride),
            given(&values, wants_sums),
            N(values.stride),
            given(&slopes, wants_sums),
            N(slopes.stride),
            given(&repaired, wants_sums),
            N(repaired.stride)
        )
    )
    .succeeds();

    let is_weak = |k, j| slopes_in.at(k, j) < settings.at(0, k) * count;
    let solve = |(i, j)| {
        let (unit, pushes) = (
            step.unit(i, j),
            [0, 1, 2, 3, 4].map(|k| f64::from(is_weak(k, j)) * settings.at(0, 5 + k)),
        );
        (unit.gradient([dy.at(i, j), dy.at(i, len + j)], pushes), unit)
    };
    let solved: Vec<_> = (0..rows * len).map(|k| solve((k / len, k % len))).collect();
    if wants_dx {
        dx.expect(|i, j| Epsilons(solved[i * len + j % len].0[j / len], 16.0));
    }
    if wants_sums {
        let sum = |j: usize, term: &dyn Fn(&[f64; 5], &Unit) -> f64| {
            Sum::of(solved.iter().skip(j).step_by(len).map(|(gradient, unit)| term(gradient, unit)))
                .value()
        };
        let (room, in_doubles) = (16.0 * (rows + 1) as f64, t.real.epsilon() / f64::EPSILON);
        d_peepholes.expect(|k, j| {
            Epsilons(
                sum(j, &|d, unit| if k == 2 { d[3] * unit.cell } else { d[k] * unit.before }),
                room,
            )
        });
        values.expect(|k, j| {
            Epsilons(values.at(k, j) + sum(j, &|_, unit| unit.values[k]), room * in_doubles)
        });
        slopes.expect(|k, j| {
            Epsilons(slopes.at(k, j) + sum(j, &|_, unit| unit.slope(k)), room * in_doubles)
        });
        repaired.expect(|k, j| Exact(if is_weak(k, j) { rows as f64 } else { 0.0 }));
    }
}

pub const CASES: &[Case] = &[
    case!("lstm_nonlinearity", |t| {
        let step = Step::new(t);
        let Step { ref x, ref peepholes, len, has_dropout } = step;
        let y = t.stale(x.rows, 2 * len);
        kaldi!(
            t,
            lstm_nonlinearity(
                ..each_row(x.rows),
                *x,
                N(x.stride),
                *peepholes,
                N(peepholes.stride),
                N(y.stride),
                N(len),
                u32::from(has_dropout),
                N(x.rows),
                y
            )
        )
        .succeeds();
        y.expect(|i, j| {
            let Unit { values, cell, kept, .. } = step.unit(i, j % len);
            Epsilons(if j < len { cell } else { kept[2] * values[3] * values[4] }, 8.0)
        });
    }),
    case!("diff_lstm_nonlinearity", backward),
];
