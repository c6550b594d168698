//! Kaldi's own kernels beside ours: each call of a case is also made on those, compared and timed.

use std::cell::Cell;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use crate::trial::Trial;

const REPEATS: u32 = 20;

static LIBRARIES: OnceLock<Vec<libloading::Library>> = OnceLock::new();

thread_local! {
    static IS_THEIR_TURN: Cell<bool> = const { Cell::new(false) };
}

pub const HEADER: &str = "| Symbol | Largest difference, over the largest result | rekern, µs | Kaldi, µs | Ratio |\n|---|---|---|---|---|";

/// Loads the libraries in Kaldi's `lib` folder.
pub fn load(dir: &Path) {
    // SAFETY: they only register their kernels with the runtime.
    let open =
        |name| unsafe { libloading::Library::new(dir.join(name)) }.expect("Kaldi's libraries load");
    LIBRARIES.get_or_init(|| ["libkaldi-cudamatrix.so", "libkaldi-chain.so"].map(open).into());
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

/// Makes a call, after printing a row of the table for it if their libraries are loaded.
pub fn beside(trial: &Trial<'_>, name: &str, call: impl Fn(u32)) {
    if LIBRARIES.get().is_some() {
        let matrices = trial.matrices.borrow();
        let before: Vec<_> = matrices.iter().map(|matrix| matrix.bytes()).collect();
        let [(ours, our_time), (theirs, their_time)] = [false, true].map(|is_theirs| {
            let run = |repeats| {
                IS_THEIR_TURN.set(is_theirs);
                let start = Instant::now();
                call(repeats);
                IS_THEIR_TURN.set(false);
                trial.memory.finish();
                start.elapsed().as_secs_f64() * 1e6 / f64::from(repeats)
            };
            run(1);
            let results: Vec<_> = matrices.iter().flat_map(|matrix| matrix.now()).collect();
            let time = run(REPEATS);
            matrices.iter().zip(&before).for_each(|(matrix, bytes)| matrix.restore(bytes));
            (results, time)
        });
        let largest =
            |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, |most, x| x.abs().max(most));
        let gap =
            |(a, b): (&f64, &f64)| if a.is_nan() == b.is_nan() { a - b } else { f64::INFINITY };
        let size =
            largest(&mut ours.iter().copied().filter(|x| x.is_finite())).max(f64::MIN_POSITIVE);
        let (difference, ratio) =
            (largest(&mut ours.iter().zip(&theirs).map(gap)) / size, their_time / our_time);
        println!("| {name} | {difference:.0e} | {our_time:.1} | {their_time:.1} | {ratio:.2} |");
    }
    call(1);
}
