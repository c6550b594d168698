//! librekern_kaldi in a link, and conda-forge's CUDA Kaldi under `rekern-run kaldi`.

mod support;

use std::collections::BTreeSet;
use std::process::Command;

use xtask::emulator::Emulator;
use xtask::package::Package;
use xtask::{Run, declarations, root, tools};

const RIGHT: &str = "0.953 0.136 0.731\n0.953 0.136 0.731\n";

#[test]
fn every_symbol_passes_a_case_on_each_back_end() {
    let package = Package::standard();
    let declared =
        declarations::symbols_in(&package.prefix.join("include/rekern/kaldi.h")).unwrap();
    assert_eq!(declared.len(), 290);
    for place in [None, Some("--device")] {
        let mut survey = Emulator::standard().command(env!("CARGO_BIN_EXE_conformance"));
        let passed =
            survey.arg(package.library()).args(["--survey", "kaldi"]).args(place).read().unwrap();
        assert_eq!(passed.lines().map(String::from).collect::<BTreeSet<_>>(), declared);
    }
}

#[test]
fn no_order_of_cmake_targets_binds_to_tnets_symbols() {
    let source = root().join("capi-tests/kaldi/consumer");
    let built = Package::standard().build_consumer(&source, "kaldi/consumer").unwrap();
    for order in ["before", "after"] {
        for other in ["rekern", "static", "hostrt"] {
            assert_eq!(Command::new(built.join(format!("{order}_{other}"))).read().unwrap(), RIGHT);
        }
    }
}

#[test]
fn no_order_of_pkg_config_files_binds_to_tnets_symbols() {
    let run = |flags: &str| {
        let arguments =
            ["capi-tests/kaldi/consumer/caller.c"].into_iter().chain(flags.split_whitespace());
        let program = support::program("kaldi_caller", "cc", "c99", &arguments.collect::<Vec<_>>());
        Command::new(program).env("LD_PRELOAD", Package::standard().library()).read().ok()
    };
    for modules in
        [["rekern-hostrt", "rekern-kaldi"], ["rekern-kaldi", "rekern"], ["rekern", "rekern-kaldi"]]
    {
        let flags = modules.map(|module| {
            let mut pkg_config = tools::pkg_config().unwrap();
            pkg_config.env("PKG_CONFIG_PATH", Package::standard().lib_dir().join("pkgconfig"));
            pkg_config.args(["--libs", module]).read().unwrap()
        });
        assert_eq!(run(&flags.join(" ")).as_deref(), Some(RIGHT));
    }
    assert_ne!(run("-lrekern -lrekern_kaldi").as_deref(), Some(RIGHT), "the flags are not needed");
}

#[test]
fn other_programs_run_under_it_unharmed() {
    let prefix = &Package::standard().prefix;
    let tnet = support::program(
        "tnet_trainer",
        "c++",
        "c++98",
        &[
            "capi-tests/hostrt/trainer.cpp",
            "-Iadapters/hostrt/include",
            "-lrekern_hostrt",
            "-lrekern",
        ],
    );
    assert_eq!(
        support::rekern_run(prefix, &["kaldi"]).arg(&tnet).read().unwrap(),
        Command::new(&tnet).read().unwrap()
    );
    let script = "seq 3 | awk '{ s += $1 } END { print s }'; python3 -c 'print(7)'; exit 4";
    let output =
        support::rekern_run(prefix, &["kaldi"]).args(["sh", "-c", script]).output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stdout[..], &output.stderr[..]),
        (Some(4), &b"6\n7\n"[..], &b""[..])
    );
}

#[test]
fn the_mode_for_a_gpu_leaves_nvidias_libraries_in_place() {
    let mut run = Command::new(Package::standard().prefix.join("bin/rekern-run"));
    let maps = run.args(["kaldi-gpu", "cat", "/proc/self/maps"]).read().unwrap();
    assert!(
        maps.contains("librekern_kaldi") && !maps.contains("hostrt") && !maps.contains("stand-ins")
    );
}

#[test]
fn no_stand_in_lies_beside_the_libraries() {
    let mut find = Command::new("find");
    let found = find
        .arg(Package::standard().lib_dir())
        .args(["-name", "lib[cn]*", "-printf", "%P\n"])
        .read()
        .unwrap();
    assert_eq!(found.lines().filter(|path| path.starts_with("rekern/stand-ins/")).count(), 10);
    assert_eq!(found.lines().count(), 10, "{found}");
}

macro_rules! checks {
    ($($test:ident: $name:literal,)*) => {$(
        #[test]
        fn $test() {
            support::check_kaldi(&Package::standard().prefix, $name);
        }
    )*};
}

checks! {
    it_has_each_of_the_packages_kernels_with_its_signature: "symbols",
    a_script_inherits_it_and_binds_each_kernel_to_it: "bindings",
    the_report_names_kernels_and_products: "report",
    it_runs_with_many_threads_in_a_small_address_space: "limited",
    a_kernel_that_it_lacks_stops_the_program_by_name: "missing",
    a_chain_tdnn_f_trains_as_on_the_cpu: "chain",
    a_chain_step_on_the_emulated_gpu_agrees_and_launches_once_for_each_call: "emulator",
    an_lstm_trains_as_on_the_cpu: "lstm",
    a_gru_trains_as_on_the_cpu: "gru",
    a_convolutional_network_trains_as_on_the_cpu: "convolutional",
    attention_trains_as_on_the_cpu: "attention",
    statistics_pooling_trains_as_on_the_cpu: "statistics",
    the_other_components_train_as_on_the_cpu: "others",
}
