//! The activations and softmaxes as layers. Their own cases are with the element-wise ones.

use super::Layer;
use super::prelude::*;
use crate::call::RkMatrix;

pub struct Activation {
    pub name: &'static str,
    pub cols: usize,
}

pub const NAMES: [&str; 5] = ["sigmoid", "tanh", "relu", "softmax", "log_softmax"];

impl Layer for Activation {
    fn shapes(&self, batch: usize) -> [Vec<(usize, usize)>; 2] {
        [vec![(batch, self.cols)], vec![(batch, self.cols)]]
    }

    fn forward(&self, _: &Trial<'_>, y: &[Matrix], x: &[Matrix]) {
        let (name, [y, x]) = (format!("rk_{}", self.name), [y, x].map(|m| RkMatrix::of(&m[0])));
        assert_eq!(crate::raw!([&name](y, x) -> i32), RK_OK);
    }

    /// Both calls are in place, as in Coaster's pointwise forms.
    fn backward(&self, t: &Trial<'_>, dx: &[Matrix], x: &[Matrix], dy: &[Matrix]) {
        call!(t, rk_copy(dx[0], x[0]));
        self.forward(t, dx, dx);
        let (name, [dx, dy]) =
            (format!("rk_{}_grad", self.name), [dx, dy].map(|m| RkMatrix::of(&m[0])));
        assert_eq!(crate::raw!([&name](dx, dx, dy) -> i32), RK_OK);
    }
}
