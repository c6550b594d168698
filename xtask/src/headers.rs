//! Generates `include/rekern/` with cbindgen, inside the templates of `xtask/headers/`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cbindgen::{Bindings, Builder, Config, DocumentationStyle, Language, Style};
use xtask::{Run, cargo, root, work_dir};

const NATIVE: &str = "rekern.h";
const HEADERS: &[&str] = &[NATIVE, "cukernels.h", "curandkernels.h", "mats.h"];

fn header_of(symbol: &str) -> &'static str {
    match symbol.split_once('_') {
        Some(("cudaF" | "cudaD", "rand" | "gauss_rand" | "binarize_probs")) => "curandkernels.h",
        Some(("cudaF" | "cudaD", _)) => "cukernels.h",
        Some(("rk", _)) => NATIVE,
        _ => "mats.h",
    }
}

/// Writes the headers or, with `check`, fails if the committed ones are out of date.
pub fn generate(check: bool) -> Result<()> {
    let source = expand()?;
    for &name in HEADERS {
        let template = fs::read_to_string(root().join(format!("xtask/headers/{name}.in")))?;
        let header =
            template.replace("@DECLARATIONS@", declarations(parse(&source)?, name)?.trim());
        let path = root().join("include/rekern").join(name);
        if check {
            ensure!(
                fs::read_to_string(path)? == header,
                "{name} is out of date: run `cargo xtask headers`"
            );
        } else {
            fs::write(path, header)?;
        }
    }
    Ok(())
}

/// cbindgen cannot see functions that macros make, so it is given the expanded crate.
fn expand() -> Result<PathBuf> {
    let mut expand = cargo();
    expand.env("RUSTC_BOOTSTRAP", "rekern").args(["rustc", "--lib", "--profile=check"]);
    let source = work_dir("headers")?.join("expanded.rs");
    fs::write(&source, expand.args(["--features=tnet,mats", "--", "-Zunpretty=expanded"]).read()?)?;
    Ok(source)
}

fn parse(source: &Path) -> Result<Bindings> {
    let mut config = Config {
        language: Language::C,
        style: Style::Both,
        documentation_style: DocumentationStyle::Doxy,
        cpp_compat: true,
        no_includes: true,
        usize_is_size_t: true,
        ..Config::default()
    };
    config.export.exclude = ["dim3", "MatrixDim", "Real"].map(String::from).into();
    Ok(Builder::new().with_config(config).with_src(source).generate()?)
}

fn declarations(mut bindings: Bindings, header: &str) -> Result<String> {
    bindings.functions.retain(|function| header_of(function.path.name()) == header);
    bindings.globals.retain(|global| header_of(global.path.name()) == header);
    bindings
        .constants
        .retain(|constant| header == NATIVE && constant.path.name().starts_with("RK_"));
    bindings.items.retain(|item| header == NATIVE && item.deref().path().name().starts_with("rk_"));
    let mut text = Vec::new();
    bindings.write(&mut text);
    // `Real` is an alias that differs from one of TNet's symbols to the next.
    let resolve = |item: &str| {
        item.replace("Real ", if item.contains("void cudaF_") { "float " } else { "double " })
    };
    Ok(String::from_utf8(text)?.split_inclusive("\n\n").map(resolve).collect())
}
