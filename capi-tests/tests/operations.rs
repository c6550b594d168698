//! The table in `docs/operations.md`, against the header and the library.

use std::collections::BTreeSet;
use std::fs::read_to_string;

use xtask::emulator::Emulator;
use xtask::package::Package;
use xtask::{Run, root};

/// The table's functions for which `keep` accepts the cells under CPU and CUDA.
fn documented(keep: impl Fn([&str; 2]) -> bool) -> BTreeSet<String> {
    let page = read_to_string(root().join("docs/operations.md")).unwrap();
    let mut functions = BTreeSet::new();
    for line in page.lines().filter(|line| line.starts_with("| `rk_")) {
        let cells: Vec<_> = line.trim_matches('|').split(" | ").map(str::trim).collect();
        if let [names, _, cpu, cuda] = cells[..]
            && keep([cpu, cuda])
        {
            functions.extend(names.split(' ').map(|name| name.trim_matches('`').to_owned()));
        }
    }
    functions
}

/// An operation is a function whose first parameter, its output, is a matrix, and that computes.
fn declared() -> BTreeSet<String> {
    let header = read_to_string(root().join("include/rekern/rekern.h")).unwrap();
    (header.lines())
        .filter_map(|line| line.strip_prefix("rk_status ")?.split_once("(struct rk_matrix "))
        .map(|(name, _)| name.to_owned())
        .filter(|name| name != "rk_synchronize" && !name.starts_with("rk_tree_"))
        .collect()
}

fn working(options: &[&str]) -> BTreeSet<String> {
    let mut survey = Emulator::standard().command(env!("CARGO_BIN_EXE_conformance"));
    let calls = survey.arg(Package::standard().library()).arg("--survey").args(options).read();
    &calls.unwrap().lines().map(String::from).collect() & &declared()
}

#[test]
fn it_names_only_operations_of_the_header() {
    let named = documented(|_| true);
    assert!(named.contains("rk_gemm"));
    assert_eq!(&named - &declared(), BTreeSet::new());
}

#[test]
fn every_operation_passes_a_case_unless_it_says_no() {
    assert_eq!(documented(|[cpu, _]| cpu == "no"), &declared() - &working(&[]));
    assert_eq!(documented(|[_, cuda]| cuda == "no"), &declared() - &working(&["--device"]));
}
