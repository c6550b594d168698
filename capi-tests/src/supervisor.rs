//! Runs the cases in a child, and starts another after one that fails. A kernel that faults spoils its
//! process's context, and would take every later case with it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const PROGRESS: &str = "case ";

/// What a child prints before each case. It must end after one that fails.
pub fn announce(number: usize, count: usize, name: &str) {
    println!("{PROGRESS}{number} of {count}: {name}");
}

/// Runs this program's own command again, with `--from=N`. Returns how many children failed.
pub fn supervise(shows_progress: bool) -> usize {
    let (mut failures, mut first) = (0, 1);
    loop {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(std::env::args().skip(1)).arg(format!("--from={first}"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut latest = None;
        for line in BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap) {
            if shows_progress || !line.starts_with(PROGRESS) {
                println!("{line}");
            }
            latest = line.strip_prefix(PROGRESS).map(String::from).or(latest);
        }
        let status = child.wait().unwrap();
        if status.success() {
            return failures;
        }
        failures += 1;
        let Some(case) = latest else { return failures };
        println!("FAILED in case {case} ({status})");
        first = case.split(' ').next().unwrap().parse::<usize>().unwrap() + 1;
    }
}
