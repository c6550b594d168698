//! Old callers link unchanged and get the originals' numbers.
//!
//! `capi-tests/recorded/` holds what the same programs print when they are linked with the originals.

mod support;

use std::path::Path;
use std::process::Command;

use support::{failure, program, valgrind};
use xtask::package::{Package, originals};
use xtask::{Run, root};

const TNET: &str = "capi-tests/programs/tnet_caller.cpp";
const PADDLE: &str = "capi-tests/programs/paddle_caller.cpp";
const PADDLE_TYPES: [(&str, &str); 2] =
    [("f32", "-UPADDLE_TYPE_DOUBLE"), ("f64", "-DPADDLE_TYPE_DOUBLE")];

fn recorded(name: &str) -> String {
    std::fs::read_to_string(root().join(format!("capi-tests/recorded/{name}.txt"))).unwrap()
}

/// Lines whose name starts with `=` are equal. The rest may differ by rounding in the last places.
fn assert_prints(program: &Path, original: &str) {
    let ours = Command::new(program).read().unwrap();
    assert_eq!(ours.lines().count(), original.lines().count());
    for (ours, original) in ours.lines().zip(original.lines()) {
        let [ours, original] = [ours, original].map(|line| line.split(' ').collect::<Vec<_>>());
        assert_eq!((ours[0], ours.len()), (original[0], original.len()));
        let epsilon = if ours[0].ends_with("/32") { f32::EPSILON.into() } else { f64::EPSILON };
        let tolerance = if ours[0].starts_with('=') { 0.0 } else { 4.0 * epsilon };
        for (a, b) in ours[1..].iter().zip(&original[1..]) {
            let [a, b] = [a, b].map(|number| number.parse::<f64>().unwrap());
            let close = (a - b).abs() <= tolerance * b.abs().max(1.0) && b.is_finite();
            assert!(
                a == b || close || a.is_nan() && b.is_nan(),
                "{}: {a}, but the original gave {b}",
                ours[0]
            );
        }
    }
}

fn adapter() -> String {
    format!(
        "{}/share/rekern/adapters/paddle/MatrixBitCode.cpp",
        Package::standard().prefix.display()
    )
}

#[test]
#[cfg_attr(not(has_valgrind), ignore = "needs valgrind")]
fn a_tnet_caller_without_our_headers_gets_the_recorded_results() {
    let caller = program("tnet_caller", "c++", "c++98", &[TNET, "-lrekern"]);
    assert_prints(&caller, &recorded("tnet"));
    valgrind(&caller, &[]);
}

#[test]
#[cfg_attr(not(has_valgrind), ignore = "needs valgrind")]
fn the_paddle_adapter_gives_the_recorded_results_and_fails_fatally() {
    for (real, define) in PADDLE_TYPES {
        let sources = [PADDLE, &adapter(), "-Icapi-tests/paddle", define, "-lrekern"];
        let caller = program(&format!("paddle_{real}"), "c++", "c++11", &sources);
        assert_prints(&caller, &recorded(&format!("paddle_{real}")));
        valgrind(&caller, &[]);
        assert!(Command::new(&caller).arg("strided").read().unwrap().ends_with(" 0 0 0 -1 0 0\n"));
        assert!(failure(Command::new(&caller).arg("bad-label")).contains("labels[1] is 3"));
        assert!(
            failure(Command::new(&caller).arg("bad-shape")).contains("t is 2 x 3; expected 2 x 2")
        );
    }
}

#[test]
#[ignore = "needs the originals' sources in REKERN_ORIGINALS"]
fn the_originals_themselves_agree() {
    let built = originals("live", &[]).unwrap().expect("REKERN_ORIGINALS is set");
    let standins = format!("-isystem{}/standins", std::env::var("REKERN_ORIGINALS").unwrap());
    let compare = |standard, common: &[&str], ours: &[&str], original: &str| {
        let original = built.join(format!("lib{original}.so")).display().to_string();
        let original = program("live_original", "c++", standard, &[common, &[&original]].concat());
        let ours = program("live_rekern", "c++", standard, &[common, ours, &["-lrekern"]].concat());
        assert_prints(&ours, &Command::new(original).read().unwrap());
    };
    compare("c++98", &[TNET, "-DNO_RANDOM_KERNELS"], &[], "tnet_original");
    for (real, define) in PADDLE_TYPES {
        compare(
            "c++11",
            &[PADDLE, &standins, define, "-DNO_STRIDES"],
            &[&adapter()],
            &format!("paddle_original_{real}"),
        );
    }
}
