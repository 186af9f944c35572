//! Saved links to other machines. Each is a directory under `remotes` in the home, with these files:
//!
//! | File | Holds |
//! |---|---|
//! | `link` | The link, on one line |
//! | `seen` | When its host last answered, in RFC 3339 |
//! | `silent` | When it last used up a listing's patience, unless it has answered since |

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use medulla_link::Link;
use medulla_local::{Home, now};
use medulla_model::time::Timestamp;

use crate::describe;

const MAX_NAME_CHARS: usize = 64;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remote {
    pub name: String,
    directory: PathBuf,
}

/// Whether a remote may be called this. Host names may.
pub fn is_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && name.chars().count() <= MAX_NAME_CHARS
}

impl Remote {
    /// All of them, by name.
    pub fn all() -> Result<Vec<Self>> {
        let directory = Home::locate()?.file("remotes");
        let entries = match fs::read_dir(&directory) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            entries => entries.with_context(|| format!("cannot read {}", directory.display()))?,
        };
        let remote = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok().filter(|name| is_name(name))?;
            Some(Self { name, directory: entry.path() })
        };
        let mut all: Vec<_> = entries.flatten().filter_map(remote).collect();
        all.sort();
        Ok(all)
    }

    /// The one with this name, in any letter case, and with or without a colon after it.
    pub fn named(name: &str) -> Result<Option<Self>> {
        let name = name.trim_end_matches(':');
        Ok(Self::all()?.into_iter().find(|remote| remote.name.to_lowercase() == name.to_lowercase()))
    }

    /// The same, which must exist. Text that is no name may be a piece of a link, and is not repeated.
    pub fn find(name: &str) -> Result<Self> {
        ensure!(is_name(name.trim_end_matches(':')), "that is neither a remote's name nor a whole link");
        Self::named(name)?.with_context(|| format!("no remote '{name}'; `medulla remote ls` lists them"))
    }

    pub fn add(name: &str, link: &Link) -> Result<Self> {
        if let Some(Self { name, .. }) = Self::named(name)? {
            bail!("there is a remote '{name}' already; `medulla remote rm {name}` makes way");
        }
        let home = Home::locate()?;
        home.prepare()?;
        // It is made whole under a name that no remote can have, and then moved into place.
        let [draft, directory] =
            [&format!(".{}", std::process::id()), name].map(|name| home.file("remotes").join(name));
        let save = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&draft)?;
            write_private(&draft.join("link"), link)?.sync_all()?;
            fs::rename(&draft, &directory)
        };
        save()
            .inspect_err(|_| _ = fs::remove_dir_all(&draft))
            .with_context(|| format!("cannot save {}", directory.display()))?;
        Ok(Self { name: name.into(), directory })
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_dir_all(&self.directory)
            .with_context(|| format!("cannot remove {}", self.directory.display()))
    }

    pub fn link(&self) -> Result<Link> {
        let path = self.directory.join("link");
        let link = || anyhow::Ok(fs::read_to_string(&path)?.parse()?);
        link().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn last_seen(&self) -> Option<Timestamp> {
        self.time_in("seen")
    }

    /// `last seen 5m ago`, or `never seen`.
    pub fn sighting(&self) -> String {
        self.last_seen()
            .map_or("never seen".into(), |at| format!("last seen {} ago", describe::age(now().since(at))))
    }

    pub fn unreachable_because(&self, reason: &str) -> String {
        format!("{} is unreachable ({}): {reason}", self.name, self.sighting())
    }

    pub fn last_silent(&self) -> Option<Timestamp> {
        self.time_in("silent")
    }

    pub fn note_seen(&self, at: Timestamp) {
        if self.last_seen() < Some(at) {
            write_private(&self.directory.join("seen"), &at).ok();
            fs::remove_file(self.directory.join("silent")).ok();
        }
    }

    pub fn note_silent(&self) {
        write_private(&self.directory.join("silent"), &now()).ok();
    }

    fn time_in(&self, file: &str) -> Option<Timestamp> {
        let text = fs::read_to_string(self.directory.join(file)).ok()?;
        humantime::parse_rfc3339(text.trim()).ok().map(Timestamp::from)
    }
}

/// Overwrites in place, so that another command never finds a time's file empty.
fn write_private(path: &Path, line: &impl ToString) -> io::Result<File> {
    let mut file = File::options().write(true).create(true).truncate(false).mode(0o600).open(path)?;
    file.write_all((line.to_string() + "\n").as_bytes()).map(|()| file)
}
