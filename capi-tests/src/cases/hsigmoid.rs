use super::bitcode::labels;
use super::elementwise::sigmoid;
use super::prelude::*;
use super::trees::Tree;

fn softplus(z: f64) -> f64 {
    z.max(0.0) + (-z.abs()).exp().ln_1p()
}

struct Layer {
    tree: Tree,
    labels: Matrix,
    input: Matrix,
    weight: Matrix,
    bias: Option<Matrix>,
}

impl Layer {
    /// With as many classes as keep `cost` operations for each of them affordable.
    fn new(t: &Trial<'_>, cost: usize) -> Self {
        let most = (200_000 / cost.max(1)).clamp(3, 500);
        Self::over(
            t,
            Tree::any(t, t.pick(&[2, 3, most.min(90), 2 + t.below(most - 1)])),
            t.rows,
            t.cols,
        )
    }

    fn over(t: &Trial<'_>, tree: Tree, batch: usize, width: usize) -> Self {
        let nodes = tree.paths.len() - 1;
        let (labels, input, weight) =
            (labels(t, batch, nodes + 1), t.random(batch, width), t.random(nodes, width));
        Self { tree, labels, input, weight, bias: (t.below(3) > 0).then(|| t.random(1, nodes)) }
    }

    fn path(&self, i: usize) -> &[(usize, bool)] {
        &self.tree.paths[self.labels.values()[i] as usize]
    }

    /// A node's logit, and the error in ε that its sum may have.
    fn logit(&self, i: usize, node: usize) -> (f64, f64) {
        let products = self.weight.row(node).iter().zip(self.input.row(i)).map(|(w, x)| w * x);
        let Epsilons(z, error) =
            Sum::of(products.chain(self.bias.iter().map(|bias| bias.at(0, node)))).like_blas()
        else {
            unreachable!()
        };
        (z, error)
    }

    /// -ln P of a class, and the error in ε that it may have.
    fn cost(&self, i: usize, path: &[(usize, bool)]) -> (f64, f64) {
        let logits: Vec<_> = path.iter().map(|&(node, _)| self.logit(i, node)).collect();
        let terms =
            path.iter().zip(&logits).map(|(&(_, bit), &(z, _))| softplus(if bit { -z } else { z }));
        let cost = Sum::of(terms).value();
        (
            cost,
            logits.iter().map(|logit| logit.1).sum::<f64>()
                + (8.0 + (path.len() as f64).sqrt()) * cost,
        )
    }

    fn losses(&self, t: &Trial<'_>, saved: &Option<Matrix>) -> Matrix {
        let loss = t.stale(self.input.rows, 1);
        call!(
            t,
            rk_hsigmoid_loss(
                loss,
                *saved,
                self.tree.handle,
                self.labels,
                self.input,
                self.weight,
                self.bias
            )
        );
        loss
    }

    fn log_probs(&self, t: &Trial<'_>) -> Matrix {
        let out = t.stale(self.input.rows, self.tree.paths.len());
        call!(t, rk_hsigmoid_log_probs(out, self.tree.handle, self.input, self.weight, self.bias));
        out
    }

    /// The gradients of Σ loss, from zero: of the input, the weight and the bias.
    fn gradients(&self, t: &Trial<'_>) -> [Vec<f64>; 3] {
        let (Self { tree, labels, input, weight, .. }, none) = (self, None::<Matrix>);
        let saved = t.stale(input.rows, tree.depth);
        self.losses(t, &Some(saved.clone())).result();
        saved.result();
        let [dx, dw, db] = [(input.rows, input.cols), (weight.rows, weight.cols), (1, weight.rows)]
            .map(|(rows, cols)| t.matrix(rows, cols, |_, _| 0.0));
        call!(
            t,
            rk_hsigmoid_grad(dx, dw, db, tree.handle, *labels, *input, *weight, saved, none, 1.0)
        );
        [dx, dw, db].map(|gradient| gradient.result())
    }
}

fn check_loss(t: &Trial<'_>, layer: &Layer) {
    let saved = (t.below(4) > 0).then(|| t.stale(layer.input.rows, layer.tree.depth));
    layer.losses(t, &saved).expect(|i, _| {
        let (cost, error) = layer.cost(i, layer.path(i));
        Epsilons(cost, error)
    });
    let Some(saved) = saved else { return };
    saved.expect(|i, step| {
        let Some(&(node, bit)) = layer.path(i).get(step) else { return Exact(0.0) };
        let (z, error) = layer.logit(i, node);
        Epsilons(sigmoid(z) - f64::from(bit), 4.0 + error / 4.0)
    });
}

fn check_grad(t: &Trial<'_>, layer: &Layer) {
    let Layer { tree, labels, input, weight, .. } = layer;
    let (saved, scale) = (t.random(input.rows, tree.depth), t.between(-2.0, 2.0));
    let maybe = |rows, cols| (t.below(4) > 0).then(|| t.random(rows, cols));
    let (d_loss, d_input, d_bias) =
        (maybe(input.rows, 1), maybe(input.rows, input.cols), maybe(1, weight.rows));
    let d_weight = t.pick(&[maybe(weight.rows, weight.cols), Some(weight.clone())]);
    call!(
        t,
        rk_hsigmoid_grad(
            d_input,
            d_weight,
            d_bias,
            tree.handle,
            *labels,
            *input,
            *weight,
            saved,
            d_loss,
            scale
        )
    );

    let factor =
        |i, step| scale * d_loss.as_ref().map_or(1.0, |d_loss| d_loss.at(i, 0)) * saved.at(i, step);
    let mut visits = vec![Vec::new(); weight.rows];
    for i in 0..input.rows {
        layer
            .path(i)
            .iter()
            .enumerate()
            .for_each(|(step, &(node, _))| visits[node].push((i, factor(i, step))));
    }
    let expect = |output: &Option<Matrix>, added: &dyn Fn(usize, usize) -> Sum| {
        output
            .iter()
            .for_each(|output| output.expect(|i, j| added(i, j).plus(output.at(i, j)).like_blas()));
    };
    expect(&d_input, &|i, k| {
        Sum::of(
            layer
                .path(i)
                .iter()
                .enumerate()
                .map(|(step, &(node, _))| factor(i, step) * weight.at(node, k)),
        )
    });
    expect(&d_weight, &|node, k| {
        Sum::of(visits[node].iter().map(|&(i, factor)| factor * input.at(i, k)))
    });
    expect(&d_bias, &|_, node| Sum::of(visits[node].iter().map(|&(_, factor)| factor)));
}

fn assert_close(t: &Trial<'_>, ours: &[f64], theirs: &[f64]) {
    assert_eq!(ours.len(), theirs.len());
    for (&ours, &theirs) in ours.iter().zip(theirs) {
        assert!(
            Epsilons(theirs, 64.0 * theirs.abs().max(1.0)).admits(t.real, ours),
            "{ours} is not {theirs}"
        );
    }
}

pub const CASES: &[Case] = &[
    Case::swept("rk_hsigmoid_loss", |t| check_loss(t, &Layer::new(t, t.cols.max(t.rows)))),
    Case::swept("rk_hsigmoid_grad", |t| check_grad(t, &Layer::new(t, t.cols.max(t.rows)))),
    Case::swept("rk_hsigmoid_log_probs", |t| {
        let layer = Layer::new(t, 8 * t.rows * t.cols);
        layer.log_probs(t).expect(|i, class| {
            let (cost, error) = layer.cost(i, &layer.tree.paths[class]);
            Epsilons(-cost, error)
        });
    }),
    Case::once("rk_hsigmoid on paths of over 64 steps, in threads", |t| {
        let layer = Layer::over(t, Tree::custom(t, 99, true), 300, 17);
        check_loss(t, &layer);
        check_grad(t, &layer);
    }),
    Case::once("rk_hsigmoid probabilities sum to 1", |t| {
        for _ in 0..8 {
            let probabilities: Vec<_> = Layer::over(t, Tree::any(t, 77), 2, 5)
                .log_probs(t)
                .result()
                .into_iter()
                .map(f64::exp)
                .collect();
            assert_close(
                t,
                &[probabilities[..77].iter().sum(), probabilities[77..].iter().sum()],
                &[1.0; 2],
            );
        }
    }),
    Case::once("rk_hsigmoid_loss is exact at any logit, with no ln 2 for unused cells", |t| {
        let mut layer = Layer::over(t, Tree::balanced(t, 3), 1, 1);
        (layer.labels, layer.weight) = (t.integers(1, |_| 0), t.matrix(2, 1, |_, _| 0.0));
        for (logit, loss) in [
            (0.0, std::f64::consts::LN_2),
            (-1e30, 1e30),
            (50.0, (-50.0_f64).exp()),
            (INF, 0.0),
            (-INF, INF),
            (NAN, NAN),
        ] {
            layer.bias = Some(t.matrix(1, 2, |_, _| logit));
            layer.losses(t, &None).expect(|_, _| Ulps(loss, 4.0));
        }
    }),
    Case::once("rk_hsigmoid_grad matches finite differences", |t| {
        let step = t.real.round(t.real.epsilon().cbrt());
        let mut layer = Layer::over(t, Tree::custom(t, 7, false), 4, 3);
        layer.bias = Some(t.random(1, 6));
        for (which, gradient) in layer.gradients(t).into_iter().enumerate() {
            for (cell, slope) in gradient.into_iter().enumerate() {
                let [below, above] = [-step, step].map(|nudge| {
                    let mut swap = |with: Option<Matrix>| {
                        let operand =
                            [&mut layer.input, &mut layer.weight, layer.bias.as_mut().unwrap()]
                                .into_iter()
                                .nth(which)
                                .unwrap();
                        let nudged = |i, j| {
                            operand.at(i, j)
                                + if i * operand.cols + j == cell { nudge } else { 0.0 }
                        };
                        let with =
                            with.unwrap_or_else(|| t.matrix(operand.rows, operand.cols, nudged));
                        (std::mem::replace(operand, with), layer.losses(t, &None).result())
                    };
                    let (original, losses) = swap(None);
                    swap(Some(original));
                    losses.iter().sum::<f64>()
                });
                let difference = (above - below) / (2.0 * step);
                assert!(
                    (difference - slope).abs() < 100.0 * step * step,
                    "{slope} is not {difference}"
                );
            }
        }
    }),
    Case::once("rk_hsigmoid equals the seven operations as Paddle composes them", |t| {
        let (classes, batch, width) = (16_usize, 9, 6);
        let mut layer = Layer::over(t, Tree::balanced(t, classes), batch, width);
        layer.bias = Some(t.random(1, classes - 1));
        let Layer { labels, input, weight, bias, .. } = &layer;
        let [cells, sum, dx, dw, db] =
            [(batch, 4), (batch, 1), (batch, width), (classes - 1, width), (1, classes - 1)]
                .map(|(rows, cols)| t.matrix(rows, cols, |_, _| 0.0));
        call!(t, rk_bitcode_add(cells, classes, *labels, *bias));
        call!(t, rk_bitcode_mul(cells, classes, *labels, *weight, *input));
        call!(t, rk_bitcode_sum(sum, classes, *labels, cells, -1.0));
        let loss =
            |(logits, sum): (&[f64], f64)| logits.iter().copied().map(softplus).sum::<f64>() + sum;
        let losses: Vec<_> = cells.result().chunks(4).zip(sum.result()).map(loss).collect();
        call!(t, rk_sigmoid(cells, cells));
        call!(t, rk_bitcode_sub(cells, classes, *labels));
        call!(t, rk_bitcode_add_grad(db, classes, *labels, cells));
        call!(t, rk_bitcode_mul_grad_weight(dw, classes, *labels, cells, *input));
        call!(t, rk_bitcode_mul_grad_input(dx, classes, *labels, cells, *weight));
        assert_close(t, &layer.losses(t, &None).result(), &losses);
        for (ours, composed) in layer.gradients(t).iter().zip([dx, dw, db]) {
            assert_close(t, ours, &composed.result());
        }
    }),
    Case::swept("rk_hsigmoid_top_k", |t| {
        let layer = Layer::new(t, 8 * t.rows * t.cols);
        let count = layer.tree.paths.len();
        let k = t.pick(&[1, count, t.below(count + 1)]);
        let (best, log_probs) = (t.typed(t.integer, t.rows, k, |_, _| -7.0), t.stale(t.rows, k));
        call!(
            t,
            rk_hsigmoid_top_k(
                best,
                log_probs,
                layer.tree.handle,
                layer.input,
                layer.weight,
                layer.bias
            )
        );
        let (best, log_probs) = (best.result(), log_probs.result());
        for i in 0..t.rows {
            let costs: Vec<_> = layer.tree.paths.iter().map(|path| layer.cost(i, path)).collect();
            let mut sorted = costs.clone();
            sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
            // Classes within rounding of each other may change places, so compare by their costs.
            for (place, &class) in best[i * k..][..k].iter().enumerate() {
                let ((own, error), (ranked, other_error)) = (costs[class as usize], sorted[place]);
                assert!(Epsilons(-own, error).admits(t.real, log_probs[i * k + place]));
                assert!(Epsilons(ranked, error + other_error).admits(t.real, own));
                assert!(!best[i * k..][..place].contains(&class));
            }
        }
    })
    .host_only(),
    Case::once("rk_hsigmoid_top_k breaks ties by class, and needs enough classes", |t| {
        let (tree, input, none) = (Tree::balanced(t, 6), t.random(1, 2), None::<Matrix>);
        let (weight, best) = (t.matrix(5, 2, |_, _| 0.0), t.typed(t.integer, 1, 6, |_, _| -7.0));
        call!(t, rk_hsigmoid_top_k(best, none, tree.handle, input, weight, none));
        best.expect(|_, place| Exact(place as f64));
        let too_many = t.typed(t.integer, 1, 7, |_, _| -7.0);
        attempt!(t, rk_hsigmoid_top_k(too_many, none, tree.handle, input, weight, none))
            .is_refused(RK_ERROR_SHAPE, &["7 columns"]);
    })
    .host_only(),
    Case::once("rk_hsigmoid_nodes", |t| {
        let layer = Layer::over(t, Tree::custom(t, 60, false), 5, 1);
        let touched: std::collections::BTreeSet<_> =
            (0..5).flat_map(|i| layer.path(i)).map(|step| step.0).collect();
        let (nodes, short, mut count) =
            (t.integers(59, |_| -7), t.integers(touched.len() - 1, |_| -7), 0_usize);
        let result = &raw mut count;
        attempt!(t, rk_hsigmoid_nodes(result, short, layer.tree.handle, layer.labels))
            .is_refused(RK_ERROR_SHAPE, &["room"]);
        assert_eq!(count, 0);
        let inside = nodes.address().map_addr(|at| at.next_multiple_of(8)).cast::<usize>();
        let wide = crate::call::RkMatrix { rows: 1, cols: 59, ..crate::call::RkMatrix::of(&nodes) };
        attempt!(t, rk_hsigmoid_nodes(inside, wide, layer.tree.handle, layer.labels))
            .is_refused(RK_ERROR_OVERLAP, &["count at"]);
        call!(t, rk_hsigmoid_nodes(result, nodes, layer.tree.handle, layer.labels));
        assert_eq!(count, touched.len());
        nodes.expect(|i, j| Exact(touched.iter().nth(i + j).map_or(-7.0, |&node| node as f64)));
    })
    .host_only(),
    Case::once("rk_hsigmoid refuses a bad label", |t| {
        let Layer { tree, input, weight, bias, .. } = Layer::over(t, Tree::any(t, 5), 2, 3);
        let (loss, saved, none) = (t.stale(2, 1), t.random(2, tree.depth), None::<Matrix>);
        for bad in [-1, 5] {
            let (labels, phrase) = (t.integers(2, |i| [0, bad][i]), format!("labels[1] is {bad}"));
            attempt!(t, rk_hsigmoid_loss(loss, saved, tree.handle, labels, input, weight, bias))
                .is_refused(RK_ERROR_INDEX, &[&phrase]);
            attempt!(
                t,
                rk_hsigmoid_grad(
                    none,
                    weight,
                    bias,
                    tree.handle,
                    labels,
                    input,
                    weight,
                    saved,
                    none,
                    1.0
                )
            )
            .is_refused(RK_ERROR_INDEX, &[&phrase]);
        }
    })
    .host_only(),
];
