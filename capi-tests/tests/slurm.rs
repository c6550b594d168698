//! Kaldi on a cluster without GPUs. `cargo xtask slurm` runs this.

mod support;

use xtask::package::Package;
use xtask::{Run, root, tools, work_dir};

#[test]
#[ignore = "starts Slurm"]
fn two_nodes_train_the_model_that_one_machine_does() {
    // Slurm's sockets need a short path.
    let work = support::outside("slurm");
    let mut python = tools::python("kaldi", &[("numpy", "numpy==2.3.4")]).unwrap();
    python.current_dir(root()).args(["-m", "capi-tests.kaldi.on_slurm"]);
    python.arg(&Package::standard().prefix).arg(work_dir("bench").unwrap()).arg(work.path());
    python.read().unwrap_or_else(|error| panic!("{error:#}"));
}
