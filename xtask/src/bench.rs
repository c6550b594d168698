//! Builds the benchmark's peers and starts `benches/`.

use std::process::Command;

use anyhow::Result;
use xtask::package;
use xtask::{Run, root, tools};

const MODULES: &[(&str, &str)] = &[
    ("numpy", "numpy"),
    ("torch", "torch"),
    ("threadpoolctl", "threadpoolctl"),
    ("Cython", "cython"),
    ("cymem", "cymem"),
    ("gensim", "gensim"),
];

/// Prints the help or refuses a wrong argument, before anything is built or fetched.
pub fn options(arguments: &[String]) -> Result<()> {
    let mut python = Command::new("python3");
    python.current_dir(root()).args(["-m", "benches.options"]).args(arguments).run()
}

pub fn recipe(_: &[String]) -> Result<()> {
    eprintln!("building the package; the first time takes a few minutes");
    let package = package::Package::host_only()?;
    let mut python = tools::python("kaldi", &[("numpy", "numpy==2.3.4")])?;
    python.current_dir(root()).args(["-m", "benches.kaldi.recipe"]);
    python.arg(&package.prefix).arg(xtask::work_dir("bench")?).run()
}

pub fn run(arguments: &[String]) -> Result<()> {
    options(arguments)?;
    let package = crate::install();
    let mut python = tools::python("bench", MODULES)?;
    python.current_dir(root()).args(["-m", "benches", "--prefix"]).arg(&package.prefix);
    if let Some(originals) = package::originals("bench", &["-march=native"])? {
        python.arg("--originals").arg(originals);
    }
    python.args(arguments).run()
}
