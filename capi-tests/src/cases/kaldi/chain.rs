use super::prelude::*;

const LABELS: usize = 7;

const LEAST_OCCUPANCY: f64 = 1.0 / 16384.0;

/// A graph with a state for each of the trial's rows, and what its sequences have in one frame.
struct Frame {
    states: usize,
    sequences: usize,
    /// The weight, label and other state of each state's arcs.
    arcs: Vec<Vec<(f64, usize, usize)>>,
    ranges: Matrix,
    transitions: Matrix,
    likelihoods: Matrix,
    /// A last row holds the scales.
    alpha: Matrix,
}

fn positive(t: &Trial<'_>, rows: usize, cols: usize) -> Matrix {
    t.strided(DType::F32, [rows, cols, cols], |_, _| t.between(0.1, 2.0))
}

impl Frame {
    fn new(t: &Trial<'_>) -> Self {
        let (states, sequences) = (t.rows.min(600), t.cols.min(300));
        let arc = |_| (DType::F32.round(t.between(0.0, 1.0)), t.below(LABELS), t.below(states));
        let arcs: Vec<Vec<_>> = (0..states)
            .map(|state| (0..if state == 0 { 60 } else { t.below(9) }).map(arc).collect())
            .collect();
        // Kaldi keeps the arcs of the other direction in the same array.
        let all = [vec![(0.0, 0, 0); 2 * states.min(1)], arcs.concat()].concat();
        // Occupancies stay below 1, as they do in training.
        let alpha = |state, _| {
            t.between(0.1, 2.0) / if state < states { 100 * (states + 9) } else { 1 } as f64
        };
        let start = |state: usize| 2 + arcs[..state].iter().map(Vec::len).sum::<usize>() as i64;
        let field = |k: usize, at: usize| {
            [(all[k].0 as f32).to_bits().into(), all[k].1 as i64, all[k].2 as i64][at]
        };
        Self {
            ranges: records(t, states, 2, |state, k| start(state + k)),
            transitions: records(t, all.len(), 3, field),
            likelihoods: t.typed(DType::F32, LABELS, sequences, |_, _| t.between(0.1, 2.0)),
            alpha: t.strided(DType::F32, [states + 1, sequences, sequences], alpha),
            states,
            sequences,
            arcs,
        }
    }

    fn launch(&self) -> (Dim3, Dim3) {
        (
            Dim3(self.sequences.div_ceil(256) as u32, self.states as u32, 1),
            Dim3(self.sequences.min(256) as u32, 1, 1),
        )
    }

    /// The label and the scaled term of each arc of a state.
    fn terms(&self, beside: &Matrix, state: usize, s: usize) -> impl Iterator<Item = (usize, f64)> {
        self.arcs[state].iter().map(move |&(weight, label, other)| {
            (
                label,
                weight * self.likelihoods.at(label, s) * beside.at(other, s)
                    / self.alpha.at(self.states, s),
            )
        })
    }
}

pub const CASES: &[Case] = &[
    case!("chain_hmm_forward", |t| {
        let f = Frame::new(t);
        let (alpha, probs) = (positive(t, f.states, f.sequences), &f.likelihoods);
        kaldi!(
            t,
            ["cuda_chain_hmm_forward"](
                ..f.launch(),
                f.ranges,
                f.transitions,
                N(f.sequences),
                N(f.states),
                *probs,
                N(probs.stride),
                f.alpha,
                alpha
            )
        )
        .succeeds();
        alpha.expect(|state, s| {
            Sum::of(f.terms(&f.alpha, state, s).map(|term| term.1)).within(16.0)
        });
    }),
    case!("chain_hmm_backward", |t| {
        let f = Frame::new(t);
        let ([after, beta], probs) =
            ([(); 2].map(|()| positive(t, f.states, f.sequences)), &f.likelihoods);
        let occupancy = t.typed(DType::F32, LABELS, f.sequences, |_, _| t.below(3) as f64 / 64.0);
        kaldi!(
            t,
            ["cuda_chain_hmm_backward"](
                ..f.launch(),
                f.ranges,
                f.transitions,
                N(f.sequences),
                N(f.states),
                *probs,
                N(probs.stride),
                f.alpha,
                after,
                beta,
                occupancy,
                N(occupancy.stride)
            )
        )
        .succeeds();
        beta.expect(|state, s| Sum::of(f.terms(&after, state, s).map(|term| term.1)).within(16.0));
        occupancy.expect(|label, s| {
            let of_state = |state| {
                let alpha = f.alpha.at(state, s);
                f.terms(&after, state, s)
                    .filter(move |term| term.0 == label)
                    .map(move |term| term.1 * alpha)
            };
            let sum = Sum::of((0..f.states).flat_map(of_state)).plus(occupancy.at(label, s));
            if t.on_host() {
                return sum.within(16.0);
            }
            // A device rounds a term to a multiple of ε or, if it is below 2⁻¹⁴, to that or to 0 by chance.
            let small =
                (0..f.states).flat_map(of_state).filter(|&term| term < LEAST_OCCUPANCY * 1.001);
            let deviation = LEAST_OCCUPANCY * (small.sum::<f64>() / LEAST_OCCUPANCY).sqrt();
            let by_chance = if deviation > 0.0 { 6.0 * (deviation + LEAST_OCCUPANCY) } else { 0.0 };
            let in_epsilons = 4.0 * sum.magnitude + sum.terms as f64 / 2.0;
            Epsilons(sum.value(), in_epsilons + by_chance / f64::from(f32::EPSILON))
        });
    }),
    // Each term is a hundredth of the least that a device adds, and all are the same.
    Case::once("kaldi keeps the sum of tiny occupancies", |t| {
        let (states, arcs, sequences, term) = (200, 100, 32, LEAST_OCCUPANCY / 100.0);
        let ranges = records(t, states, 2, |state, k| ((state + k) * arcs) as i64);
        let transitions =
            records(t, states * arcs, 3, |_, k| [(term as f32).to_bits().into(), 0, 0][k]);
        let [probs, alpha, after, beta, occupancy] =
            [(1, 1.0), (states + 1, 1.0), (1, 1.0), (states, NAN), (1, 0.0)].map(
                |(rows, value)| t.strided(DType::F32, [rows, sequences, sequences], |_, _| value),
            );
        let (launch, len) = ((Dim3(1, states as u32, 1), Dim3(32, 1, 1)), N(sequences));
        kaldi!(
            t,
            ["cuda_chain_hmm_backward"](
                ..launch,
                ranges,
                transitions,
                len,
                N(states),
                probs,
                len,
                alpha,
                after,
                beta,
                occupancy,
                len
            )
        )
        .succeeds();
        beta.expect(|_, _| Ulps(arcs as f64 * term, 16.0));
        // 6,400 of the terms are expected to count, give or take 80.
        let share =
            occupancy.result().iter().sum::<f64>() / (term * (states * arcs * sequences) as f64);
        assert!((share - 1.0).abs() < 0.06, "{share}");
    }),
    Case::once("kaldi skips an arc with a negative state on a device", |t| {
        let (ranges, weight) = (records(t, 1, 2, |_, k| 9 * k as i64), 1_f32.to_bits().into());
        let transitions = records(t, 9, 3, |arc, k| [weight, 0, -i64::from(arc == 5)][k]);
        let [probs, before, alpha] =
            [1, 2, 1].map(|rows| t.strided(DType::F32, [rows, 1, 1], |_, _| 1.0));
        let outcome = kaldi!(
            t,
            ["cuda_chain_hmm_forward"](
                ..each_row(1),
                ranges,
                transitions,
                N(1),
                N(1),
                probs,
                N(1),
                before,
                alpha
            )
        );
        assert_eq!((outcome.status, alpha.result()), (RK_ERROR_INDEX, vec![8.0]));
    })
    .device_only(),
    case!("penalize_out_of_range", |t| {
        let [x, y] =
            [(); 2].map(|()| t.typed(DType::F32, t.rows, t.cols, |_, _| t.between(-8.0, 8.0)));
        kaldi!(
            t,
            ["cuda_penalize_out_of_range"](
                ..cells(&x),
                Plain(3_f32),
                Plain(0.5_f32),
                x,
                dim(&x),
                N(y.stride),
                y
            )
        )
        .succeeds();
        y.expect(|i, j| scaled_excess(x.at(i, j)).plus(y.at(i, j)).within(2.0));
    }),
];

fn scaled_excess(x: f64) -> Sum {
    Sum::of([-0.5 * (x - x.clamp(-3.0, 3.0))])
}
