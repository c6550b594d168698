//! Kaldi's own kernels beside ours: each call of a case is also made on those, compared and timed.

use std::cell::Cell;
use std::sync::OnceLock;
use std::time::Instant;

use crate::matrix::{DType, Matrix};
use crate::trial::Trial;

const REPEATS: u32 = 20;

/// The operations whose results differ on purpose, as `docs/kaldi.md` lists them.
pub const DIFFERENT: &[&str] = &[
    "vec_sum",
    "vec_max",
    "vec_min",
    "trace_mat_mat",
    "add_diag_mat_mat_MTN",
    "find_row_max_id",
    "sy_add_tr2",
    "chain_hmm_backward",
];

static LIBRARIES: OnceLock<Vec<libloading::Library>> = OnceLock::new();

thread_local! {
    static IS_THEIR_TURN: Cell<bool> = const { Cell::new(false) };
}

pub const HEADER: &str = "| Symbol | Largest difference, over the largest result | rekern, µs | Kaldi, µs | Ratio |\n|---|---|---|---|---|";

/// Loads libraries that have Kaldi's kernels. Colons separate their paths.
pub fn load(paths: &str) {
    // SAFETY: they only register their kernels with the runtime.
    let open = |path| unsafe { libloading::Library::new(path) }.expect("Kaldi's libraries load");
    LIBRARIES.get_or_init(|| paths.split(':').map(open).collect());
}

/// Whether a case must keep to what Kaldi's own kernels define.
pub fn is_loaded() -> bool {
    LIBRARIES.get().is_some()
}

/// Their symbol, during their turn.
///
/// # Safety
/// `F` must be the symbol's type.
pub unsafe fn symbol<F: Copy>(name: &str) -> Option<F> {
    let libraries = LIBRARIES.get().filter(|_| IS_THEIR_TURN.get())?;
    // SAFETY: the caller's promise.
    let found =
        libraries.iter().find_map(|library| unsafe { library.get::<F>(name.as_bytes()) }.ok());
    Some(*found.unwrap_or_else(|| panic!("Kaldi lacks {name}")))
}

/// The largest difference in one matrix, over its largest value, and whether rounding can explain it.
fn difference(t: &Trial<'_>, matrix: &Matrix, ours: &[f64], theirs: &[f64]) -> (f64, bool) {
    let gap = |(a, b): (&f64, &f64)| match (a - b).abs() {
        _ if a == b || a.is_nan() && b.is_nan() => 0.0,
        gap => {
            if gap.is_nan() {
                f64::INFINITY
            } else {
                gap
            }
        }
    };
    let size =
        ours.iter().filter(|x| x.is_finite()).fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most));
    let difference = ours.iter().zip(theirs).map(gap).fold(0.0, f64::max) / size;
    let allowed = match matrix.dtype {
        DType::I32 | DType::I64 => 0.0,
        DType::F64 if t.real == DType::F64 => 1e-10,
        _ => 1e-4,
    };
    (difference, difference <= allowed)
}

/// Makes a call, after printing a row of the table for it if their libraries are loaded.
pub fn beside(trial: &Trial<'_>, name: &str, call: impl Fn(u32)) {
    if is_loaded() {
        let matrices = trial.matrices.borrow();
        let before: Vec<_> = matrices.iter().map(|matrix| matrix.bytes()).collect();
        let [(ours, our_time), (theirs, their_time)] = [false, true].map(|is_theirs| {
            let run = |repeats| {
                IS_THEIR_TURN.set(is_theirs);
                let start = Instant::now();
                call(repeats);
                IS_THEIR_TURN.set(false);
                assert_eq!(trial.memory.finish(), 0, "{name} has faulted");
                start.elapsed().as_secs_f64() * 1e6 / f64::from(repeats)
            };
            run(1);
            let results: Vec<_> = matrices.iter().map(|matrix| matrix.now()).collect();
            let time = run(REPEATS);
            matrices.iter().zip(&before).for_each(|(matrix, bytes)| matrix.restore(bytes));
            (results, time)
        });
        let each =
            (0..matrices.len()).map(|k| difference(trial, &matrices[k], &ours[k], &theirs[k]));
        let (most, agrees) =
            each.fold((0.0, true), |(most, all), (own, agrees)| (own.max(most), all && agrees));
        println!(
            "| {name} | {most:.0e} | {our_time:.1} | {their_time:.1} | {:.2} |",
            their_time / our_time
        );
        let is_listed =
            name.split_once('_').is_some_and(|(_, operation)| DIFFERENT.contains(&operation));
        assert!(agrees || is_listed, "{name} differs from Kaldi's kernel");
    }
    call(1);
}
