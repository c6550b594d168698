//! Every command helps and refuses, without starting its work.

use std::process::Command;

use xtask::Run;

fn xtask(arguments: &[&str]) -> anyhow::Result<String> {
    Command::new(env!("CARGO_BIN_EXE_xtask")).args(arguments).read()
}

#[test]
fn each_command_answers_help_and_refuses_an_unknown_argument() {
    let overview = xtask(&["--help"]).unwrap();
    let names: Vec<_> =
        overview.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.contains(&"install") && names.contains(&"lint"), "{overview}");
    for name in names {
        let help = xtask(&[name, "--help"]).unwrap();
        assert!(help.starts_with(&format!("usage: cargo xtask {name} ")), "{help}");
        let refusal = xtask(&[name, "--frobnicate"]).unwrap_err().to_string();
        let (_, printed) = refusal.split_once('\n').unwrap();
        assert!(printed.contains("--frobnicate") && !printed.contains("building"), "{refusal}");
    }
    assert!(xtask(&["instal"]).unwrap_err().to_string().contains("there is no command \"instal\""));
    assert!(xtask(&["install", "here"]).is_err() && xtask(&[]).is_err());
}
