//! The table that the user sees.

use std::cmp::Reverse;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;

use crate::counters::{Row, Table};

const NO_CALLS: &str = "\
rekern-run: no call reached rekern. The usual causes are:
  - The program has its BLAS or Kaldi's kernels linked statically.
  - Its BLAS has other names for its symbols, as in pip's NumPy and SciPy. conda-forge's and Debian's work.
  - Kaldi was built without CUDA, or was not given --use-gpu=yes.
  - The command cleared LD_PRELOAD, as sudo and env -i do, or did its work on another machine.
";

pub fn of(file: &File) -> io::Result<String> {
    let mut table = Box::<Table>::new_zeroed();
    // SAFETY: the bytes are those of the box, and any bytes are a valid table.
    let table = unsafe {
        file.read_exact_at(
            std::slice::from_raw_parts_mut(table.as_mut_ptr().cast(), size_of::<Table>()),
            0,
        )?;
        table.assume_init()
    };
    let mut rows: Vec<_> =
        table.0.iter().filter(|row| row.calls.load(Relaxed) > 0).map(Line::of).collect();
    if rows.is_empty() {
        return Ok(NO_CALLS.into());
    }
    rows.sort_by_key(|row| Reverse(row.nanoseconds));
    let sum = |field: fn(&Line) -> u64| rows.iter().map(field).sum();
    let (calls, passed_on, nanoseconds) =
        (sum(|row| row.calls), sum(|row| row.passed_on), sum(|row| row.nanoseconds));
    rows.push(Line { name: "total".into(), calls, passed_on, nanoseconds });
    let width = rows.iter().map(|row| row.name.len()).fold(18, usize::max);
    let head = format!(
        "{:width$} {:>12} {:>10} {:>12}\n",
        "rekern entry point", "calls", "seconds", "passed on"
    );
    Ok(rows.into_iter().fold(head, |text, Line { name, calls, passed_on, nanoseconds }| {
        text + &format!(
            "{name:width$} {calls:12} {:10.3} {passed_on:12}\n",
            nanoseconds as f64 / 1e9
        )
    }))
}

struct Line {
    name: String,
    calls: u64,
    passed_on: u64,
    nanoseconds: u64,
}

impl Line {
    fn of(row: &Row) -> Self {
        let bytes = row.name.iter().map(|byte| byte.load(Relaxed));
        let [calls, passed_on, nanoseconds] =
            [&row.calls, &row.passed_on, &row.nanoseconds].map(|count| count.load(Relaxed));
        Self {
            name: bytes.take_while(|&byte| byte != 0).map(char::from).collect(),
            calls,
            passed_on,
            nanoseconds,
        }
    }
}
