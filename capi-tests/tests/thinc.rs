//! Thinc's adapter, compiled with Cython and compared with NumPy, and the commands on its page.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::outside;
use xtask::package::Package;
use xtask::{Run, fresh_dir, root, tools};

const CYTHON_3: &str = "3.1.6";
/// What most releases of Thinc 7 and 8 pin.
const CYTHON_0: &str = "0.29.37";

/// A program that finds this Cython, and what else an extension needs.
fn with_cython(program: &str, version: &str) -> Command {
    let shared = ["cymem==2.0.11", "numpy==2.3.4", "setuptools==80.9.0"];
    let shared = tools::wheels("extensions", &shared).unwrap();
    let cython =
        tools::wheels(&format!("cython-{version}"), &[&format!("cython=={version}")]).unwrap();
    let pkg_config = tools::pkg_config().unwrap();
    let pkg_config = Path::new(pkg_config.get_program()).parent().unwrap();
    let mut command = Command::new(program);
    command.env("PATH", tools::path_with(&[&cython.join("bin"), pkg_config]));
    command.env("PYTHONPATH", std::env::join_paths([cython, shared]).unwrap());
    command
}

fn check(cython: &str, dtype: &str, file: &str) {
    let mut python = with_cython("python3", cython);
    python.current_dir(root()).args(["-m", "capi-tests.thinc.check_linalg"]);
    python.arg(&Package::standard().prefix).arg(fresh_dir(&format!("thinc/{dtype}")).unwrap());
    python.args([dtype, file]).read().unwrap_or_else(|error| panic!("{error:#}"));
}

#[test]
fn thinc_8s_file_works_alone_with_cython_0_29() {
    check(CYTHON_0, "float32", "backends/linalg.pxd");
}

#[test]
fn weight_t_can_be_double() {
    check(CYTHON_3, "float64", "linalg.pxd");
}

/// It does not compile unless the optimiser is on.
const USER: &str = r#"
from .linalg cimport Vec, weight_t

cdef extern from *:
    """
    #ifndef __OPTIMIZE__
    #error "not optimised"
    #endif
    """

cdef weight_t[2000] values
for at in range(2000):
    values[at] = at % 2
print(Vec.sum(values, 2000), Vec.variance(values, 2000))
"#;

/// A package with Thinc 8's layout, in C++ as Thinc is.
const SETUP: &str = "
from Cython.Build import cythonize
from setuptools import Extension, setup

modules = [Extension('*', ['thinc/backends/*.pyx'], language='c++')]
setup(name='layout', packages=['thinc', 'thinc.backends'], ext_modules=cythonize(modules))
";

#[test]
fn the_commands_on_the_page_work() {
    let dir = outside("thinc");
    for (file, text) in [
        ("setup.py", SETUP),
        ("thinc/__init__.py", ""),
        ("thinc/backends/__init__.py", ""),
        ("thinc/backends/linalg.pyx", ""),
        ("thinc/backends/user.pyx", USER),
        ("mypackage/__init__.py", ""),
        ("mypackage/user.pyx", USER),
    ] {
        let file = dir.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let page = fs::read_to_string(root().join("docs/thinc.md")).unwrap();
    let commands: String =
        page.split("```").filter_map(|block| block.strip_prefix("sh\n")).collect();
    let mut shell = with_cython("sh", CYTHON_3);
    shell.env("PKG_CONFIG_PATH", Package::standard().lib_dir().join("pkgconfig"));
    shell.current_dir(&dir).env("PIP_TARGET", "installed").args(["-ec", &commands]).read().unwrap();

    for (folder, module) in [("installed", "thinc.backends.user"), (".", "mypackage.user")] {
        let mut python = with_cython("python3", CYTHON_3);
        python.current_dir(dir.path().join(folder)).env_remove("LD_LIBRARY_PATH");
        assert_eq!(
            python.args(["-c", &format!("import {module}")]).read().unwrap(),
            "1000.0 0.25\n"
        );
    }
}
