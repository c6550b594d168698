//! The neural-network layers: each against a plain formula, its own finite differences and PyTorch.

mod activation;
pub(super) mod conv;
mod differences;
mod dropout;
mod loss;
pub mod lrn;
pub mod pool;
mod recorded;
mod refusals;
mod rnn;
pub mod shape;

use super::prelude::{self, *};

pub fn cases() -> Vec<Case> {
    let families = [
        conv::CASES,
        differences::CASES,
        dropout::CASES,
        lrn::CASES,
        pool::CASES,
        recorded::CASES,
        refusals::CASES,
        rnn::CASES,
    ];
    families.concat().into_iter().map(Case::host_only).collect()
}

/// A function of some matrices, with its gradient for each.
trait Layer {
    /// The rows and columns of each input, and of each output.
    fn shapes(&self, batch: usize) -> [Vec<(usize, usize)>; 2];
    fn forward(&self, t: &Trial<'_>, outputs: &[Matrix], inputs: &[Matrix]);
    fn backward(&self, t: &Trial<'_>, d_inputs: &[Matrix], inputs: &[Matrix], d_outputs: &[Matrix]);
}

/// The cells of several matrices.
type Values = Vec<Vec<f64>>;

impl dyn Layer + '_ {
    fn outputs(&self, t: &Trial<'_>, batch: usize, inputs: &Values) -> Values {
        let [input_shapes, output_shapes] = self.shapes(batch);
        let outputs = stale(t, &output_shapes);
        self.forward(t, &outputs, &filled(t, &input_shapes, inputs));
        outputs.iter().map(|output| output.result()).collect()
    }

    fn gradients(
        &self,
        t: &Trial<'_>,
        batch: usize,
        inputs: &Values,
        d_outputs: &Values,
    ) -> Values {
        let [input_shapes, output_shapes] = self.shapes(batch);
        let d_inputs = stale(t, &input_shapes);
        self.backward(
            t,
            &d_inputs,
            &filled(t, &input_shapes, inputs),
            &filled(t, &output_shapes, d_outputs),
        );
        d_inputs.iter().map(|d_input| d_input.result()).collect()
    }
}

fn stale(t: &Trial<'_>, shapes: &[(usize, usize)]) -> Vec<Matrix> {
    shapes.iter().map(|&(rows, cols)| t.stale(rows, cols)).collect()
}

fn filled(t: &Trial<'_>, shapes: &[(usize, usize)], values: &Values) -> Vec<Matrix> {
    assert!(shapes.iter().map(|(rows, cols)| rows * cols).eq(values.iter().map(Vec::len)));
    let matrix =
        |(&(rows, cols), values): (_, &Vec<f64>)| t.matrix(rows, cols, |i, j| values[i * cols + j]);
    shapes.iter().zip(values).map(matrix).collect()
}

fn random(t: &Trial<'_>, shapes: &[(usize, usize)]) -> Values {
    let cells = |len| (0..len).map(|_| t.between(-1.0, 1.0)).collect();
    shapes.iter().map(|(rows, cols)| cells(rows * cols)).collect()
}

fn dot(a: &Values, b: &Values) -> Sum {
    Sum::of(a.iter().flatten().zip(b.iter().flatten()).map(|(a, b)| a * b))
}

/// Settings, passed as C takes them.
pub(super) fn by_pointer<T>(settings: &T) -> *const T {
    settings
}
