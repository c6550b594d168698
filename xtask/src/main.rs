//! `cargo xtask`: the project's commands.

mod abi;
mod bench;
mod headers;
mod lint;

use std::process::{Command, ExitCode};

use anyhow::{Result, bail};
use xtask::package::Package;
use xtask::{Run, SCOPES, cargo, root};

const USAGE: &str = "usage: cargo xtask COMMAND

  demo [FILE...]    train a small language model through the installed C library
  test [ARG...]     run every test; the arguments go to `cargo test`
  bench [ARG...]    time the installed library beside its peers; see --help
  install           build the package into target/package/standard
  package           make a relocatable archive, with kernels for every default GPU
  gpu-check         pack the checks and timings that need a GPU into one archive
  headers           regenerate include/rekern/
  abi               check the C headers and the Rust API against the release
  format            format every source file
  lint              check formats, lints, types, the headers and the ABI";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (command, rest) =
        arguments.split_first().map_or(("", &[][..]), |(first, rest)| (first, rest));
    match dispatch(command, rest) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(command: &str, arguments: &[String]) -> Result<()> {
    match command {
        "demo" => demo(arguments),
        "test" => test(arguments),
        "bench" => bench::run(install(), arguments),
        "install" => {
            println!("{}", install().prefix.display());
            Ok(())
        }
        "package" => {
            eprintln!("building for every architecture; this takes a few minutes");
            println!("{}", Package::complete()?.archive()?.display());
            Ok(())
        }
        "abi" => abi::check(),
        "gpu-check" => {
            eprintln!("building for every architecture; this takes a few minutes");
            println!("{}", xtask::gpu_check::archive()?.display());
            Ok(())
        }
        "headers" => headers::generate(false),
        "format" => lint::format(false),
        "lint" => lint::lint(),
        _ => bail!("{USAGE}"),
    }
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
    install();
    let test = |scope| {
        cargo().args(["test", "--locked", "--no-fail-fast"]).args(scope).args(arguments).run()
    };
    let [library, rest] = SCOPES.map(test);
    library.and(rest)
}
