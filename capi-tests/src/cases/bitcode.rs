use super::prelude::*;
use super::trees::Tree;
use crate::call::RkMatrix;

/// The (node, bit) steps of a label in Paddle's tree, from the leaf up.
pub fn path(classes: usize, label: usize) -> Vec<(usize, bool)> {
    let code = classes + label;
    (0..code.ilog2()).map(|j| ((code >> (j + 1)) - 1, code >> j & 1 == 1)).collect()
}

/// Labels below `classes`: uniform, or mostly the same few.
pub fn labels(t: &Trial<'_>, batch: usize, classes: usize) -> Matrix {
    let skew = t.pick(&[1, 6]);
    t.integers(batch, |_| ((t.between(0.0, 0.999).powi(skew)) * classes as f64) as i64)
}

struct Batch {
    classes: usize,
    labels: Matrix,
    paths: Vec<Vec<(usize, bool)>>,
    cells: Matrix,
}

impl Batch {
    fn new(t: &Trial<'_>) -> Self {
        let most = (300_000 / t.cols.max(1)).min(3000);
        Self::with(
            t,
            t.pick(&[2, 3, 8, 9, 2 + t.below(most), most].map(|classes| classes.min(most))),
        )
    }

    /// Cells past a path's end hold a value that shows if it is read or added to.
    fn with(t: &Trial<'_>, classes: usize) -> Self {
        let labels = labels(t, t.rows, classes);
        let paths: Vec<_> =
            labels.values().iter().map(|&label| path(classes, label as usize)).collect();
        let depth = classes.next_power_of_two().ilog2() as usize;
        assert_eq!(crate::raw!(rk_bitcode_depth(classes) -> usize), depth);
        let cells = t.matrix(t.rows, depth, |i, j| {
            if j < paths[i].len() { t.between(-1.0, 1.0) } else { 54_321.0 }
        });
        Self { classes, labels, paths, cells }
    }

    fn expect_cells(&self, added: impl Fn(usize, (usize, bool)) -> Sum) {
        self.cells.expect(|i, j| match self.paths[i].get(j) {
            Some(&step) => added(i, step).plus(self.cells.at(i, j)).like_blas(),
            None => Exact(self.cells.at(i, j)),
        });
    }

    /// The (sample, cell) pairs that pass each node.
    fn by_node(&self) -> Vec<Vec<(usize, f64)>> {
        let mut passes = vec![Vec::new(); self.classes - 1];
        for (i, path) in self.paths.iter().enumerate() {
            path.iter()
                .zip(self.cells.row(i))
                .for_each(|(&(node, _), &cell)| passes[node].push((i, cell)));
        }
        passes
    }

    fn check_sum_and_sub(&self, t: &Trial<'_>) {
        let (sum, scale) = (t.stale(t.rows, 1), t.scalar());
        call!(t, rk_bitcode_sum(sum, self.classes, self.labels, self.cells, scale));
        sum.expect(|i, _| {
            let set = self.paths[i].iter().zip(self.cells.row(i)).filter(|((_, bit), _)| *bit);
            Sum::of(set.map(|(_, cell)| scale * cell)).within(16.0)
        });
        call!(t, rk_bitcode_sub(self.cells, self.classes, self.labels));
        self.expect_cells(|_, (_, bit)| Sum::of([-f64::from(bit)]));
    }
}

pub const CASES: &[Case] = &[
    Case::swept("rk_bitcode_add", |t| {
        let b = Batch::new(t);
        let bias = t.random(1, b.classes - 1);
        call!(t, rk_bitcode_add(b.cells, b.classes, b.labels, bias));
        b.expect_cells(|_, (node, _)| Sum::of([bias.at(0, node)]));
    }),
    Case::swept("rk_bitcode_add_grad", |t| {
        let b = Batch::new(t);
        let (d_bias, passes) = (t.random(1, b.classes - 1), b.by_node());
        call!(t, rk_bitcode_add_grad(d_bias, b.classes, b.labels, b.cells));
        d_bias.expect(|_, node| {
            Sum::of(passes[node].iter().map(|v| v.1)).plus(d_bias.at(0, node)).within(16.0)
        });
    }),
    // Equal terms round the same way at every step of a running sum.
    Case::once("bias gradients of a large batch", |t| {
        // The emulated device is slow to sort.
        let largest = if t.on_host() { 1 << 17 } else { 1 << 13 };
        for (batch, classes) in [(100, 3), (4096, 2), (4096, 700), (largest, 37)] {
            let (labels, term) = (labels(t, batch, classes), t.real.round(0.1));
            let mut sums = vec![Sum::of([1.0]); classes - 1];
            for (node, _) in labels.values().iter().flat_map(|&label| path(classes, label as usize))
            {
                sums[node] = sums[node].plus(term);
            }
            let cells = t.matrix(batch, classes.next_power_of_two().ilog2() as usize, |_, _| term);
            let [of_codes, of_layer] = [(); 2].map(|()| t.matrix(1, classes - 1, |_, _| 1.0));
            call!(t, rk_bitcode_add_grad(of_codes, classes, labels, cells));
            of_codes.expect(|_, node| sums[node].within(16.0));

            let (tree, none) = (Tree::balanced(t, classes), RkMatrix::NONE);
            let (input, weight) = (t.random(batch, 1), t.random(classes - 1, 1));
            call!(
                t,
                rk_hsigmoid_grad(
                    none,
                    none,
                    of_layer,
                    tree.handle,
                    labels,
                    input,
                    weight,
                    cells,
                    none,
                    1.0
                )
            );
            of_layer.expect(|_, node| sums[node].within(16.0));
        }
    }),
    Case::swept("rk_bitcode_mul", |t| {
        let b = Batch::new(t);
        let (weight, input) = (t.random(b.classes - 1, t.cols), t.random(t.rows, t.cols));
        call!(t, rk_bitcode_mul(b.cells, b.classes, b.labels, weight, input));
        b.expect_cells(|i, (node, _)| {
            Sum::of(weight.row(node).iter().zip(input.row(i)).map(|(w, x)| w * x))
        });
    }),
    Case::swept("rk_bitcode_mul_grad_weight", |t| {
        let b = Batch::new(t);
        let (d_weight, input, passes) =
            (t.random(b.classes - 1, t.cols), t.random(t.rows, t.cols), b.by_node());
        call!(t, rk_bitcode_mul_grad_weight(d_weight, b.classes, b.labels, b.cells, input));
        d_weight.expect(|node, k| {
            Sum::of(passes[node].iter().map(|&(i, cell)| cell * input.at(i, k)))
                .plus(d_weight.at(node, k))
                .like_blas()
        });
    }),
    Case::swept("rk_bitcode_mul_grad_input", |t| {
        let b = Batch::new(t);
        let (d_input, weight) = (t.random(t.rows, t.cols), t.random(b.classes - 1, t.cols));
        call!(t, rk_bitcode_mul_grad_input(d_input, b.classes, b.labels, b.cells, weight));
        d_input.expect(|i, k| {
            let terms = b.paths[i]
                .iter()
                .zip(b.cells.row(i))
                .map(|(&(node, _), cell)| cell * weight.at(node, k));
            Sum::of(terms).plus(d_input.at(i, k)).like_blas()
        });
    }),
    Case::swept("rk_bitcode_sum and rk_bitcode_sub", |t| Batch::new(t).check_sum_and_sub(t)),
    Case::once("bit codes of one class and of more than 32 bits", |t| {
        Batch::with(t, 1).check_sum_and_sub(t);
        let classes = (1 << 40) + 12_345;
        let labels = t.typed(DType::I64, t.rows, 1, |_, _| t.below(classes) as f64);
        let paths = labels.values().iter().map(|&label| path(classes, label as usize)).collect();
        let batch = Batch { classes, labels, paths, cells: t.random(t.rows, 41) };
        batch.check_sum_and_sub(t);
    }),
    Case::once("bit codes refuse no classes", |t| {
        let (cells, labels) = (t.random(1, 2), t.integers(1, |_| 0));
        attempt!(t, rk_bitcode_sub(cells, 0_usize, labels))
            .is_refused(RK_ERROR_ARGUMENT, &["classes is 0"]);
    }),
    Case::once("bit codes refuse a label out of range", |t| {
        let (cells, weight, input, bias, sum) =
            (t.random(2, 2), t.random(2, 5), t.random(2, 5), t.random(1, 2), t.stale(2, 1));
        for bad in [3, -1] {
            let (classes, labels) = (3_usize, t.integers(2, |i| [1, bad][i]));
            let refused = |outcome: crate::call::Outcome<'_>| {
                outcome
                    .is_refused(RK_ERROR_INDEX, &[&format!("labels[1] is {bad}"), "less than 3"]);
            };
            refused(attempt!(t, rk_bitcode_add(cells, classes, labels, bias)));
            refused(attempt!(t, rk_bitcode_add_grad(bias, classes, labels, cells)));
            refused(attempt!(t, rk_bitcode_mul(cells, classes, labels, weight, input)));
            refused(attempt!(t, rk_bitcode_mul_grad_weight(weight, classes, labels, cells, input)));
            refused(attempt!(t, rk_bitcode_mul_grad_input(input, classes, labels, cells, weight)));
            refused(attempt!(t, rk_bitcode_sum(sum, classes, labels, cells, 1.0)));
            refused(attempt!(t, rk_bitcode_sub(cells, classes, labels)));
        }
    })
    .host_only(),
];
