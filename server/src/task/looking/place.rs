//! Where a task's foreground program is, and on which git branch.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Neither a `HEAD` nor a `.git` that points elsewhere is longer.
const MAX_POINTER_BYTES: u64 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub directory: String,
    pub branch: Option<String>,
}

impl Place {
    /// It may block.
    pub fn at(directory: &Path) -> Self {
        Self { directory: directory.to_string_lossy().into(), branch: branch_at(directory) }
    }
}

/// A repository is its agent's to write, so this reads two small files and runs nothing.
fn branch_at(directory: &Path) -> Option<String> {
    let git = directory.ancestors().map(|above| above.join(".git")).find(|git| git.exists())?;
    // That of a worktree or a submodule is a file that names the real one.
    let named = || Some(git.parent()?.join(PathBuf::from(pointer(&git)?.strip_prefix("gitdir: ")?)));
    let head = pointer(&named().unwrap_or_else(|| git.clone()).join("HEAD"))?;
    // A repository that keeps its refs in a table has this name here.
    head.strip_prefix("ref: refs/heads/").filter(|&name| name != ".invalid").map(String::from)
}

fn pointer(file: &Path) -> Option<String> {
    let mut text = String::new();
    // Opening a pipe could wait for ever.
    file.is_file()
        .then(|| File::open(file).ok()?.take(MAX_POINTER_BYTES).read_to_string(&mut text).ok())??;
    Some(text.lines().next()?.into())
}
