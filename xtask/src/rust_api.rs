//! Lists the crate's public items, and compares two such lists.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use xtask::{Run, cargo, work_dir};

/// Parts of the release's lines that have changed in ways that no program can notice.
const REWRITTEN: &[(&str, &str)] = &[
    // Wider bounds.
    ("rekern::fill<T: rekern::Float", "rekern::fill<T: rekern::Element"),
    ("rekern::gather_rows<T: rekern::Float", "rekern::gather_rows<T: rekern::Element"),
    // Private fields, and the path of a private trait.
    ("pub struct rekern::Error(_)", "pub struct rekern::Error"),
    ("rekern::element::Tagged", "rekern::base::element::Tagged"),
    // A layout that was left to the compiler.
    ("pub enum rekern::Transpose", "#[repr(u8)] pub enum rekern::Transpose"),
    // These are no longer derived. No constant of the type can be made, so none was a pattern.
    ("Error::clone(&self) -> rekern::Error", "Error::clone(&self) -> Self"),
    ("Error::eq(&self, &rekern::Error)", "Error::eq(&self, &Self)"),
    ("marker::StructuralPartialEq for rekern::Error", "cmp::PartialEq for rekern::Error"),
];

/// One line for each public item of the checkout at `source`, with its signature.
pub fn of(source: &Path) -> Result<BTreeSet<String>> {
    let (mut rustdoc, target) = (cargo(), work_dir("")?);
    // rustdoc's JSON is not stable yet. Naming the crate leaves its dependencies as they are built.
    rustdoc.current_dir(source).env("RUSTC_BOOTSTRAP", "rekern").env("CARGO_TARGET_DIR", &target);
    rustdoc.args(["rustdoc", "--locked", "--package=rekern", "--all-features", "--"]);
    // Otherwise cargo could take the other checkout's file for an up-to-date one.
    _ = std::fs::remove_file(target.join("doc/rekern/index.html"));
    rustdoc.args(["-Zunstable-options", "--output-format=json"]).read()?;
    let listing = public_api::Builder::from_rustdoc_json(target.join("doc/rekern.json"));
    Ok(listing.omit_blanket_impls(true).build()?.items().map(ToString::to_string).collect())
}

/// What is gone or has changed, and each member added to a type that programs may spell out in full.
pub fn breaks(old: &BTreeSet<String>, new: &BTreeSet<String>) -> Vec<String> {
    let is_spelt_out = |parent: &str| {
        let declares = |line: &String, kind: &str| {
            let rest = line.strip_prefix(&format!("pub {kind} {parent}"));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['<', '(', ':']))
        };
        old.iter().any(|line| ["struct", "enum"].iter().any(|kind| declares(line, kind)))
    };
    let widens = |line: &&String| {
        let path = line.strip_prefix("pub ").and_then(|rest| rest.split([' ', '(']).next());
        path.and_then(|path| path.rsplit_once("::")).is_some_and(|(parent, _)| is_spelt_out(parent))
    };
    let is_gone =
        |line: &&String| !REWRITTEN.iter().any(|(was, is)| new.contains(&line.replace(was, is)));
    let gone = old.difference(new).filter(is_gone).map(|line| format!("gone or changed: {line}"));
    gone.chain(new.difference(old).filter(widens).map(|line| format!("added: {line}"))).collect()
}

#[cfg(test)]
mod tests {
    const API: &str = "pub enum k::Side
        pub k::Side::Left
        pub struct k::Pair<T>
        pub k::Pair::first: T
        #[non_exhaustive] pub struct k::Open
        impl core::marker::Send for k::Open
        pub fn k::add(f32) -> f32";

    fn breaks(new: &str) -> usize {
        let [old, new] = [API, new].map(|api| api.lines().map(|line| line.trim().into()).collect());
        super::breaks(&old, &new).len()
    }

    #[test]
    fn only_additions_that_no_program_can_notice_pass() {
        for (added, count) in [
            ("pub fn k::Pair<T>::swap(self)", 0),
            ("pub k::Open::more: usize", 0),
            ("pub k::Side::Right(u8)", 1),
            ("pub k::Pair::second: T", 1),
        ] {
            assert_eq!(breaks(&format!("{API}\n{added}")), count, "{added}");
        }
        for (from, to) in
            [("(f32)", "(f64)"), ("Send", "Sync"), ("pub enum", "#[non_exhaustive] pub enum")]
        {
            assert_eq!(breaks(&API.replace(from, to)), 1, "{from} became {to}");
        }
    }
}
