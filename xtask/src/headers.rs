//! Generates `include/rekern/` with cbindgen, inside the templates of `xtask/headers/`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cbindgen::{Bindings, Builder, Config, DocumentationStyle, Language, Style};
use xtask::{Run, cargo, root, work_dir};

const NATIVE: &str = "rekern.h";
const KALDI: &str = "kaldi.h";
const HEADERS: &[&str] = &[NATIVE, KALDI, "cukernels.h", "curandkernels.h", "mats.h"];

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
    let core = expand("rekern", "tnet,mats")?;
    let kaldi = expand("rekern-kaldi", "")?;
    for &name in HEADERS {
        let declarations = match name {
            KALDI => kaldi_declarations(&kaldi)?,
            _ => declarations(&core, name)?,
        };
        let template = fs::read_to_string(root().join(format!("xtask/headers/{name}.in")))?;
        let header = match name {
            NATIVE => by_topic(&template, &declarations)?,
            _ => template.replace("@DECLARATIONS@", declarations.trim()),
        };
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

/// Replaces each line such as `@ rk_exp rk_row_*` with the declarations of those names.
fn by_topic(template: &str, declarations: &str) -> Result<String> {
    let is_linkage = |item: &&str| item.starts_with("#ifdef __cplusplus");
    let mut left: Vec<_> =
        declarations.trim().split("\n\n").filter(|item| !is_linkage(item)).collect();
    let mut header = String::new();
    for line in template.lines() {
        let Some(patterns) = line.strip_prefix("@ ") else {
            header.extend([line, "\n"]);
            continue;
        };
        let mut items = Vec::new();
        for pattern in patterns.split(' ') {
            let is_named = |item: &mut &str| match pattern.strip_suffix('*') {
                Some(start) => declared_name(item).starts_with(start),
                None => declared_name(item) == pattern,
            };
            items.extend(left.extract_if(.., is_named));
        }
        header.extend([&items.join("\n\n"), "\n"]);
    }
    let homeless: Vec<_> = left.into_iter().map(declared_name).collect();
    ensure!(homeless.is_empty(), "xtask/headers/{NATIVE}.in has no place for {homeless:?}");
    Ok(header
        .replace("@MAJOR@", env!("CARGO_PKG_VERSION_MAJOR"))
        .replace("@MINOR@", env!("CARGO_PKG_VERSION_MINOR"))
        .replace("@PATCH@", env!("CARGO_PKG_VERSION_PATCH")))
}

/// The last of our names before the parameters or the fields of a declaration.
fn declared_name(item: &str) -> &str {
    let code =
        item.split_once("*/\n").filter(|_| item.starts_with("/*")).map_or(item, |(_, code)| code);
    let head = code.split_once(")(").or(code.split_once(['(', '{'])).map_or(code, |(head, _)| head);
    let mut words = head.rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| word.to_lowercase().starts_with("rk_")).unwrap_or(code)
}

/// cbindgen cannot see functions that macros make, so it is given the expanded crate.
fn expand(package: &str, features: &str) -> Result<PathBuf> {
    let mut expand = cargo();
    expand.env("RUSTC_BOOTSTRAP", "rekern,rekern_kaldi").args([
        "rustc",
        "--lib",
        "--profile=check",
    ]);
    expand.args(["--package", package, "--features", features, "--", "-Zunpretty=expanded"]);
    let source = work_dir("headers")?.join(format!("{package}.rs"));
    fs::write(&source, expand.read()?)?;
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
    config.export.exclude =
        ["dim3", "MatrixDim", "Real", "Other", "Element"].map(String::from).into();
    // The element-wise table names its operands as the Rust API does.
    config.export.rename =
        ["View", "ViewMut"].map(|view| (view.into(), "struct rk_matrix".into())).into();
    Ok(Builder::new().with_config(config).with_src(source).generate()?)
}

fn declarations(source: &Path, header: &str) -> Result<String> {
    let mut bindings = parse(source)?;
    bindings.functions.retain(|function| header_of(function.path.name()) == header);
    bindings.globals.retain(|global| header_of(global.path.name()) == header);
    bindings
        .constants
        .retain(|constant| header == NATIVE && constant.path.name().starts_with("RK_"));
    bindings.items.retain(|item| header == NATIVE && item.deref().path().name().starts_with("rk_"));
    text(&bindings, source)
}

/// The template has Kaldi's types.
fn kaldi_declarations(source: &Path) -> Result<String> {
    let mut bindings = parse(source)?;
    bindings.items.clear();
    let plain = [("struct ", ""), ("Signed ", "int "), ("Flag ", "int ")];
    Ok(plain.iter().fold(text(&bindings, source)?, |text, (rust, c)| text.replace(rust, c)))
}

/// Some types are aliases that differ from one symbol to the next. The expanded table has a module for
/// each such symbol, which starts by defining them.
fn text(bindings: &Bindings, source: &Path) -> Result<String> {
    let source = fs::read_to_string(source)?;
    let c_type = |symbol: &str, alias: &str| {
        let module = source.split_once(&format!("pub mod {symbol} {{"))?.1.split_once(" fn ")?.0;
        let definition = module.split_once(&format!("type {alias} = "))?.1;
        Some(if definition.starts_with("f64") { "double" } else { "float" })
    };
    let resolve = |item: &str| {
        let start = item.rfind("*/\n").unwrap_or(0);
        let symbol = item[start..].split_once("void ").and_then(|(_, code)| code.split('(').next());
        let [real, other] = ["Real", "Other"].map(|alias| c_type(symbol?, alias));
        let Some(real) = real else { return item.to_owned() };
        let code = item[start..]
            .replace("Real ", &format!("{real} "))
            .replace("Other ", &format!("{} ", other.unwrap_or(real)))
            .replace("Element ", &format!("rk_{real}_element "));
        format!("{}{code}", &item[..start])
    };
    let mut text = Vec::new();
    bindings.write(&mut text);
    Ok(String::from_utf8(text)?.split_inclusive("\n\n").map(resolve).collect())
}
