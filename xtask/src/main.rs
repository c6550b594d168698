//! `cargo xtask`: the project's commands.

mod abi;
mod bench;
mod headers;
mod lint;
mod rust_api;

use std::process::{Command, ExitCode};

use anyhow::{Result, bail};
use xtask::cross::Linux;
use xtask::package::{Kernels, Package, UNOPTIMISED};
use xtask::{Run, SCOPES, cargo, cargo_on_coaster, root};

/// A command's name, the arguments that it takes, what it is for, and its body.
type Task = (&'static str, &'static str, &'static str, fn(&[String]) -> Result<()>);

const TASKS: &[Task] = &[
    ("demo", "[FILE...]", "train a small language model through the installed C library", demo),
    ("recipe", "", "run a whole Kaldi recipe, with rekern and without", bench::recipe),
    (
        "test",
        "[ARG...]",
        "run every test but those of cross, hosts, slurm and memcheck; the arguments go to `cargo test`",
        test,
    ),
    (
        "quick",
        "NAME...",
        "run the cases with one of these in their name, on an unoptimised build",
        quick,
    ),
    (
        "cross",
        "",
        "test the archives on an old C library and on Arm; check macOS and Windows",
        |_| further_tests("cross"),
    ),
    ("hosts", "", "test NumPy, SciPy and PyTorch from conda-forge on it", |_| {
        further_tests("hosts")
    }),
    ("slurm", "", "train Kaldi on two nodes of a Slurm on this machine", |_| {
        further_tests("slurm")
    }),
    ("memcheck", "", "run a sample of the cases under valgrind", |_| further_tests("memcheck")),
    ("bench", "[ARG...]", "time the installed library beside its peers", bench::run),
    ("install", "", "build the package into target/package/standard", |_| {
        println!("{}", install().prefix.display());
        Ok(())
    }),
    ("package", "", "make archives for x86-64 and AArch64 that need only glibc 2.17", package),
    ("gpu-check", "", "pack the checks and timings that need a GPU into one archive", |_| {
        eprintln!("building for every GPU; this takes a few minutes");
        println!("{}", xtask::gpu_check::archive()?.display());
        Ok(())
    }),
    ("headers", "", "regenerate include/rekern/", |_| headers::generate(false)),
    ("abi", "", "check the C headers and the Rust API against the releases", |_| abi::check()),
    ("format", "", "format every source file", |_| lint::format(false)),
    ("lint", "", "check formats, lints, types, the headers and the ABI", |_| lint::lint()),
];

fn main() -> ExitCode {
    match dispatch(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(words: &[String]) -> Result<()> {
    let line =
        |(name, takes, about, _): &Task| format!("  {:<18}{about}\n", format!("{name} {takes}"));
    let overview =
        format!("usage: cargo xtask COMMAND\n\n{}", TASKS.iter().map(line).collect::<String>());
    let is_help = |word: &String| word == "--help" || word == "-h";
    let Some((command, arguments)) = words.split_first() else { bail!("{overview}") };
    let Some(&(name, takes, about, run)) = TASKS.iter().find(|task| task.0 == command) else {
        if !is_help(command) {
            bail!("there is no command {command:?}\n{overview}");
        }
        print!("{overview}");
        return Ok(());
    };
    let usage = format!("usage: cargo xtask {name} {takes}");
    if arguments.iter().take_while(|word| *word != "--").any(is_help) {
        println!("{usage}\n\n{about}");
        return if name == "bench" { bench::options(&["--help".into()]) } else { Ok(()) };
    }
    let is_unknown =
        |word: &&String| takes.is_empty() || takes != "[ARG...]" && word.starts_with('-');
    if let Some(unknown) = arguments.iter().find(is_unknown) {
        bail!("{name} does not take {unknown:?}\n{usage}");
    }
    run(arguments)
}

fn install() -> &'static Package {
    eprintln!("building the package; the first time takes a few minutes");
    Package::standard()
}

fn demo(files: &[String]) -> Result<()> {
    eprintln!("building the package; the first time takes a few minutes");
    let examples = Package::host_only()?.build_consumer(&root().join("examples-c"), "examples")?;
    Command::new(examples.join("next_byte")).args(files).run()
}

fn test(arguments: &[String]) -> Result<()> {
    // Given a name itself, cargo would test the adapters too, which link only as libraries.
    let mut arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    if arguments.first().is_some_and(|first| !first.starts_with('-')) {
        arguments.retain(|&word| word != "--");
        arguments.insert(0, "--");
    }
    let test = |cargo: &mut Command| {
        // The optimised package, on which the table of cases runs, keeps every instruction set.
        cargo.env("REKERN_PRIVATE_ONLY_SSE2", "1");
        cargo.args(["--locked", "--no-fail-fast"]).args(&arguments).run()
    };
    let [library, rest] = SCOPES.map(|scope| test(cargo().arg("test").args(scope)));
    library.and(rest).and(test(&mut cargo_on_coaster("test")?))
}

fn quick(names: &[String]) -> Result<()> {
    if names.is_empty() {
        bail!("no case is named; expected a part of a name, such as rk_sigmoid");
    }
    let package =
        Package::install("no-kernels", &["-DREKERN_CUDA=OFF".into(), UNOPTIMISED.into()])?;
    let run = ["run", "--locked", "--package=capi-tests", "--bin=conformance", "--"];
    cargo().args(run).arg(package.library()).args(names).run()
}

/// Runs a file of tests that need large packages, or much time.
fn further_tests(file: &str) -> Result<()> {
    let [_, rest] = SCOPES;
    cargo().args(["test", "--locked", "--test", file]).args(rest).args(["--", "--ignored"]).run()
}

fn package(_: &[String]) -> Result<()> {
    eprintln!("building for every processor and GPU; this takes a while");
    Linux::ALL.into_iter().try_for_each(|linux| {
        println!("{}", Package::portable(linux, Kernels::All)?.archive("dist")?.display());
        Ok(())
    })
}
