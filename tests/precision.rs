//! Precision is set for the whole process, so this test has one to itself.

use rekern::{Precision, Result, Transpose, View, ViewMut};

const SIDE: usize = 128;

/// The example in `docs/precision.md`: rows of 1e6 and then ones, times rows that leave the 1e6 out.
fn sums_beside_a_huge_cell() -> Result<Vec<f32>> {
    let rows = |first| (0..SIDE * SIDE).map(move |at| if at % SIDE == 0 { first } else { 1.0 });
    let (a, b): (Vec<f32>, Vec<f32>) = (rows(1e6).collect(), rows(0.0).collect());
    let (a, b) = (View::new(&a, SIDE, SIDE)?, View::new(&b, SIDE, SIDE)?);
    let mut c = vec![0.0; SIDE * SIDE];
    let product = ViewMut::new(&mut c, SIDE, SIDE)?;
    rekern::gemm(product, 1.0, a, Transpose::No, b, Transpose::Yes, 0.0)?;
    Ok(c)
}

#[test]
fn fast_precision_keeps_its_bound_and_can_be_turned_off() -> Result<()> {
    rekern::set_precision(Precision::Fast);
    let bound = 5e-4 * 1e6 * 127_f32.sqrt();
    assert!(sums_beside_a_huge_cell()?.iter().all(|sum| (sum - 127.0).abs() <= bound));
    rekern::set_precision(Precision::Full);
    assert_eq!(sums_beside_a_huge_cell()?, [127.0; SIDE * SIDE]);
    Ok(())
}
