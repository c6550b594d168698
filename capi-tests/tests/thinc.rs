//! Thinc's adapter, compiled with Cython and compared with NumPy.

use xtask::package::Package;
use xtask::{Run, fresh_dir, root, tools};

const MODULES: &[(&str, &str)] =
    &[("Cython", "cython==3.1.6"), ("cymem", "cymem==2.0.11"), ("numpy", "numpy==2.3.4")];

fn check(dtype: &str) {
    let mut python = tools::python("thinc", MODULES).unwrap();
    python.current_dir(root()).args(["-m", "capi-tests.thinc.check_linalg"]);
    python.arg(&Package::standard().prefix).arg(fresh_dir(&format!("thinc/{dtype}")).unwrap());
    python.arg(dtype).read().unwrap_or_else(|error| panic!("{error:#}"));
}

#[test]
fn weight_t_is_float() {
    check("float32");
}

#[test]
fn weight_t_is_double() {
    check("float64");
}
