//! The bias and the loss as layers, for finite differences and PyTorch's recording.

use super::Layer;
use super::prelude::*;
use super::shape::Shape;

pub struct Bias(pub Shape);

impl Layer for Bias {
    fn shapes(&self, batch: usize) -> [Vec<(usize, usize)>; 2] {
        [vec![(batch, self.0.cols()), (1, self.0.channels)], vec![(batch, self.0.cols())]]
    }

    fn forward(&self, t: &Trial<'_>, y: &[Matrix], inputs: &[Matrix]) {
        call!(t, rk_bias(y[0], inputs[0], inputs[1]));
    }

    fn backward(&self, t: &Trial<'_>, d_inputs: &[Matrix], _: &[Matrix], dy: &[Matrix]) {
        call!(t, rk_copy(d_inputs[0], dy[0]));
        call!(t, rk_bias_grad(d_inputs[1], dy[0]));
    }
}

pub struct CrossEntropy {
    pub classes: usize,
    pub labels: Vec<usize>,
}

impl CrossEntropy {
    fn call(&self, t: &Trial<'_>, loss: &Matrix, dx: Option<Matrix>, x: &Matrix) {
        let labels = t.integers(x.rows, |row| self.labels[row] as i64);
        call!(t, rk_cross_entropy(*loss, dx, *x, labels));
    }
}

impl Layer for CrossEntropy {
    fn shapes(&self, batch: usize) -> [Vec<(usize, usize)>; 2] {
        [vec![(batch, self.classes)], vec![(batch, 1)]]
    }

    fn forward(&self, t: &Trial<'_>, loss: &[Matrix], x: &[Matrix]) {
        self.call(t, &loss[0], None, &x[0]);
    }

    fn backward(&self, t: &Trial<'_>, dx: &[Matrix], x: &[Matrix], d_loss: &[Matrix]) {
        let loss = t.stale(x[0].rows, 1);
        self.call(t, &loss, Some(dx[0].clone()), &x[0]);
        loss.result();
        call!(t, rk_mul(dx[0], dx[0], d_loss[0]));
    }
}
