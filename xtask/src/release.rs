//! Release 1.0.0, which every later one must keep working.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{Run, fresh_dir, lock, root, work_dir};

const COMMIT: &str = "ad08cb662c521dbcd0af20fd82cbe18d99de06d6";

/// Its source, from the repository's history.
pub fn source() -> Result<PathBuf> {
    let (source, _alone) = (work_dir("baseline")?.join(COMMIT), lock("baseline")?);
    if !source.exists() {
        let partial = fresh_dir("baseline/partial")?;
        let (archive, mut git) = (partial.with_extension("tar"), Command::new("git"));
        git.current_dir(root()).args(["archive", COMMIT, "--output"]).arg(&archive);
        git.read().context("the release's commit is missing; is this a shallow clone?")?;
        Command::new("tar").arg("-xf").arg(archive).current_dir(&partial).read()?;
        std::fs::rename(partial, &source)?;
    }
    Ok(source)
}
