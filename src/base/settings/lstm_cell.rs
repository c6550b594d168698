//! The operands that an LSTM cell's backward pass has beyond its gradients.

/// The gradient of the peepholes, and how the units have been doing. `F` and `D` are matrices of the
/// cell's type and of doubles.
#[derive(Clone, Copy)]
pub struct Statistics<F, D> {
    pub d_peepholes: F,
    /// The number of rows for a unit that was repaired, else 0.
    pub repaired: F,
    /// Each nonlinearity's values, and its slopes, are added to these.
    pub sums: [D; 2],
}

/// A unit whose slopes have summed to less than its threshold is pushed towards its linear range.
#[derive(Clone, Copy)]
pub struct Repair<F, D> {
    pub slope_sums: D,
    /// A row of five thresholds for each of `count` frames, then five strengths.
    pub settings: F,
    pub count: f64,
}

impl<X> Statistics<X, X> {
    pub fn all(self) -> [X; 4] {
        let [values, slopes] = self.sums;
        [self.d_peepholes, self.repaired, values, slopes]
    }
}
