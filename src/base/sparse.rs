//! A matrix in compressed sparse rows.

/// Three columns, as operands, outputs or views.
#[derive(Clone, Copy)]
pub struct Sparse<Integers, Values = Integers> {
    /// Where each row's entries start, and where the last row's end.
    pub starts: Integers,
    /// The column of each entry.
    pub columns: Integers,
    pub values: Values,
    /// The number of the first entry and of the first column: 0 or 1.
    pub base: i64,
}
