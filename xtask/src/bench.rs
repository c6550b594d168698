//! Builds the benchmark's peers and starts `benches/`.

use anyhow::Result;
use xtask::package::{self, Package};
use xtask::{Run, root, tools};

const MODULES: &[(&str, &str)] = &[
    ("numpy", "numpy"),
    ("torch", "torch"),
    ("matplotlib", "matplotlib"),
    ("threadpoolctl", "threadpoolctl"),
    ("Cython", "cython"),
    ("cymem", "cymem"),
];

pub fn run(package: &Package, arguments: &[String]) -> Result<()> {
    let mut python = tools::python("bench", MODULES)?;
    python.current_dir(root()).args(["-m", "benches", "--prefix"]).arg(&package.prefix);
    if let Some(originals) = package::originals("bench", &["-march=native"])? {
        python.arg("--originals").arg(originals);
    }
    python.args(arguments).run()
}
