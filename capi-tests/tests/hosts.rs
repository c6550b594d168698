//! Programs that others wrote, from conda-forge, under `rekern-run blas`. `cargo xtask hosts` runs these.

mod support;

use std::path::PathBuf;
use std::process::{Command, Output};

use support::{outside, rekern_run, reported};
use xtask::package::Package;
use xtask::{Run, root, tools};

fn python(name: &str, packages: &[&str]) -> PathBuf {
    tools::conda_with_dependencies(name, packages).unwrap().join("bin/python")
}

fn scipy() -> PathBuf {
    python(
        "scipy",
        &["numpy", "scipy-tests", "libblas=*=*openblas", "pytest", "hypothesis", "threadpoolctl"],
    )
}

fn on_rekern(python: PathBuf, arguments: &[&str]) -> Output {
    let mut run = rekern_run(&Package::standard().prefix, &["--report", "blas"]);
    let work = outside("hosts");
    run.arg(python).args(arguments).current_dir(&work).env_remove("REKERN_NUM_THREADS");
    let output = run.output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{stdout}{stderr}");
    output
}

#[test]
#[ignore = "installs NumPy and SciPy"]
fn numpys_and_scipys_own_tests_pass() {
    let modules = [
        "numpy.linalg.tests.test_linalg",
        "numpy._core.tests.test_einsum",
        "scipy.linalg.tests.test_blas",
        "scipy.linalg.tests.test_fblas",
        "scipy.linalg.tests.test_basic",
        "scipy.linalg.tests.test_decomp_update",
        "scipy.linalg.tests.test_matfuncs",
    ];
    let options = ["-m", "pytest", "-q", "-pno:cacheprovider", "-m", "not slow", "--pyargs"];
    let output = on_rekern(scipy(), &[&options[..], &modules].concat());
    for symbol in ["cblas_dgemm", "cblas_dgemv", "dgemm_", "sgemv_", "dger_"] {
        assert!(reported(&output, symbol)[0] > 0);
    }
}

/// Python opens its BLAS with `RTLD_LOCAL`, long after the start.
#[test]
#[ignore = "installs NumPy and SciPy"]
fn threadpoolctl_limits_it() {
    let script = "
import time, numpy, threadpoolctl
square = numpy.ones((1500, 1500))
for limit in 1, 2:
    with threadpoolctl.threadpool_limits(limit):
        time.sleep(0.8)
        before = time.process_time() - time.thread_time()
        square @ (square + 1)
        print(time.process_time() - time.thread_time() - before > 0.001)";
    assert_eq!(on_rekern(scipy(), &["-c", script]).stdout, b"False\nTrue\n");
}

#[test]
#[ignore = "installs PyTorch"]
fn pytorch_prints_the_same() {
    let python = python("pytorch", &["python=3.12", "pytorch=*=cpu_mkl*", "numpy"]);
    let script = root().join("capi-tests/hosts/pytorch.py");
    for (check, is_passed_on) in
        [("unaligned_weights", true), ("product_in_place", true), ("threads", false)]
    {
        let arguments = [script.to_str().unwrap(), check];
        let output = on_rekern(python.clone(), &arguments);
        assert_eq!(output.stdout, Command::new(&python).args(arguments).read().unwrap().as_bytes());
        let [calls, passed_on] = reported(&output, "total");
        assert!(
            calls > 0 && (passed_on > 0) == is_passed_on,
            "{check} passed on {passed_on} of {calls}"
        );
    }
}
