use super::prelude::*;

const LABELS: usize = 7;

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
            // A device rounds each term to a multiple of ε.
            if t.on_host() {
                sum.like_blas()
            } else {
                Epsilons(sum.value(), 4.0 * sum.magnitude + sum.terms as f64 / 2.0)
            }
        });
    }),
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
