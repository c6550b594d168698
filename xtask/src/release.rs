//! The releases, whose programs every later one must keep working.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{Run, fresh_dir, lock, root, work_dir};

/// A commit that was released.
#[derive(Clone, Copy)]
pub struct Release {
    /// The version node of the symbols that it added.
    pub node: &'static str,
    commit: &'static str,
}

/// Oldest first.
pub const RELEASES: [Release; 2] = [
    Release { node: "REKERN_1", commit: "ad08cb662c521dbcd0af20fd82cbe18d99de06d6" },
    Release { node: "REKERN_1.1", commit: "4d32e4225187407e5240cc2f73fd90cd8b0d935d" },
];

impl Release {
    /// Its source, from the repository's history.
    pub fn source(self) -> Result<PathBuf> {
        let (source, _alone) = (work_dir("baseline")?.join(self.commit), lock("baseline")?);
        if !source.exists() {
            let partial = fresh_dir("baseline/partial")?;
            let (archive, mut git) = (partial.with_extension("tar"), Command::new("git"));
            git.current_dir(root()).args(["archive", self.commit, "--output"]).arg(&archive);
            git.read().context("a release's commit is missing; is this a shallow clone?")?;
            Command::new("tar").arg("-xf").arg(archive).current_dir(&partial).read()?;
            std::fs::rename(partial, &source)?;
        }
        Ok(source)
    }
}
