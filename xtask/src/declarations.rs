//! What a header declares, according to clang's syntax tree and preprocessor.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::{Run, tools};

/// The headers of the language itself, which ours may include.
const STANDARD_HEADERS: [&str; 3] = ["stdbool.h", "stddef.h", "stdint.h"];

/// Each global name, with its kind: `Macro`, or one of clang's, such as `FunctionDecl`.
pub type Declarations = BTreeMap<(String, String), Declaration>;

/// What a program may depend on in a name.
#[derive(Debug, Default, PartialEq)]
pub struct Declaration {
    /// The storage class, type, value and attributes, or a macro's parameters and body.
    pub definition: String,
    /// The fields or parameters, in order.
    pub members: Vec<String>,
    /// Whether a library must define it.
    pub is_symbol: bool,
}

impl Display for Declaration {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}`", self.definition.trim())?;
        self.members.iter().try_for_each(|member| write!(formatter, ", `{member}`"))
    }
}

/// The headers in a folder, without those in its subfolders.
pub fn headers_in(dir: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut paths: BTreeSet<_> =
        fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "h"));
    Ok(paths)
}

/// The functions and variables that the headers in a folder expect of a library.
pub fn symbols(dir: &Path) -> Result<BTreeSet<String>> {
    let mut symbols = BTreeSet::new();
    for header in headers_in(dir)? {
        symbols.extend(symbols_in(&header)?);
    }
    Ok(symbols)
}

/// The same for one header.
pub fn symbols_in(header: &Path) -> Result<BTreeSet<String>> {
    let declared = read(header, "c")?.into_iter();
    Ok(declared.filter(|(_, found)| found.is_symbol).map(|((name, _), _)| name).collect())
}

/// What including `header` declares in `language`, `c` or `c++`, beyond the standard headers.
pub fn read(header: &Path, language: &str) -> Result<Declarations> {
    let standard = compile(&STANDARD_HEADERS.map(Path::new), language)?;
    let mut all = compile(&[header], language)?;
    all.retain(|name, declaration| standard.get(name) != Some(declaration));
    Ok(all)
}

fn compile(headers: &[&Path], language: &str) -> Result<Declarations> {
    let run = |options: &[&str]| {
        let mut clang = tools::freestanding_clang()?;
        for header in headers {
            clang.arg("-include").arg(header);
        }
        clang.args(options).args(["-x", language, "/dev/null"]).read()
    };
    let mut found = Declarations::new();
    let tree = run(&["-fsyntax-only", "-Xclang", "-ast-dump=json"])?;
    collect(children(&serde_json::from_str(&tree)?), &mut found);
    for line in run(&["-E", "-dM"])?.lines().filter_map(|line| line.strip_prefix("#define ")) {
        let (name, body) = line.split_at(line.find([' ', '(']).unwrap_or(line.len()));
        let declaration = Declaration { definition: body.into(), ..Declaration::default() };
        found.insert((name.into(), "Macro".into()), declaration);
    }
    Ok(found)
}

/// Adds the global names among `nodes`. In C, a tag or enumerator inside a struct is one too.
fn collect(nodes: &[Value], found: &mut Declarations) {
    let mut previous_value = -1;
    for (index, node) in nodes.iter().enumerate() {
        let kind = text(&node["kind"]);
        if matches!(kind, "LinkageSpecDecl" | "EnumDecl" | "RecordDecl") {
            collect(children(node), found);
        }
        let is_untagged = matches!(kind, "EnumDecl" | "RecordDecl") && node["name"].is_null();
        let typedef = nodes.get(index + 1).filter(|next| next["kind"] == "TypedefDecl");
        let name = text(&typedef.filter(|_| is_untagged).unwrap_or(node)["name"]);
        if name.is_empty() || kind == "FieldDecl" || node["isImplicit"] == true {
            continue;
        }
        let declaration = found.entry((name.into(), kind.into())).or_default();
        if kind == "EnumConstantDecl" {
            previous_value = constant(node).unwrap_or(previous_value + 1);
            declaration.definition = previous_value.to_string();
        } else if declaration.members.is_empty() {
            declaration.definition = describe(node);
            declaration.members = (children(node).iter())
                .filter(|child| matches!(text(&child["kind"]), "FieldDecl" | "ParmVarDecl"))
                .map(|member| format!("{}: {}", text(&member["name"]), describe(member)))
                .collect();
            declaration.is_symbol =
                matches!(kind, "FunctionDecl" | "VarDecl") && node["storageClass"] != "static";
        }
    }
}

/// The attributes and a bit-field's width are here because they change a layout.
fn describe(node: &Value) -> String {
    let words = [&node["storageClass"], &node["tagUsed"], &node["type"]["qualType"]];
    let mut words: Vec<_> = words.into_iter().filter_map(Value::as_str).map(String::from).collect();
    for child in children(node) {
        let kind = text(&child["kind"]);
        if kind.ends_with("Attr") || kind == "ConstantExpr" {
            words.push(kind.into());
            words.extend(constant(child).map(|value| value.to_string()));
        }
    }
    words.join(" ")
}

/// The value of the outermost constant in a node.
fn constant(node: &Value) -> Option<i128> {
    text(&node["value"]).parse().ok().or_else(|| children(node).iter().find_map(constant))
}

fn children(node: &Value) -> &[Value] {
    node["inner"].as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
