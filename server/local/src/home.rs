//! The directory that holds everything.

use std::env;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use medulla_os::{Disk, SocketPath};

/// The bytes that tasks leave free on the disk, unless that is more than an eighth of it.
const RESERVE: u64 = 128 << 20;

/// Where one server keeps its sockets, journals and database.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// The variable that names it.
    pub const VARIABLE: &str = "MEDULLA_HOME";

    /// `$MEDULLA_HOME`, or else `medulla` in the XDG state directory.
    pub fn locate() -> Result<Self> {
        let path = path_variable(Self::VARIABLE).or_else(|| xdg_directory("XDG_STATE_HOME", ".local/state"));
        let path = path.context("cannot tell where your home directory is; set MEDULLA_HOME")?;
        Ok(Self(std::path::absolute(path).context("MEDULLA_HOME is relative to a directory that is gone")?))
    }

    /// The home at an absolute path.
    pub fn at(path: &Path) -> Self {
        Self(path.into())
    }

    /// The directory, as an absolute path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A file in it.
    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Whether its disk is down to the room that is kept for reading and removing tasks.
    pub fn is_nearly_full(&self) -> bool {
        Disk::of(&self.0).is_ok_and(|disk| disk.free < RESERVE.min(disk.total / 8))
    }

    /// Creates it if need be, and makes it private.
    pub fn prepare(&self) -> Result<()> {
        self.make_private().with_context(|| self.unusable())
    }

    /// Opens a private file in it, which is made if it is not there.
    pub(crate) fn create(&self, name: &str) -> Result<File> {
        let mut options = File::options();
        options.create(true).write(true).mode(0o600);
        options.open(self.file(name)).with_context(|| self.unusable())
    }

    pub(crate) fn unusable(&self) -> String {
        format!("cannot use {} (set MEDULLA_HOME to a directory that you can write)", self.0.display())
    }

    fn make_private(&self) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let metadata = fs::metadata(&self.0)?;
        ensure!(metadata.uid() == nix::unistd::geteuid().as_raw(), "it belongs to another user");
        if metadata.mode() & 0o077 == 0 {
            return Ok(());
        }
        // A directory that was in use for something else keeps its mode. Our files are private anyway.
        if fs::read_dir(&self.0)?.flatten().all(|entry| entry.file_name() == "config.toml") {
            return Ok(fs::set_permissions(&self.0, Permissions::from_mode(metadata.mode() & 0o700))?);
        }
        ensure!(metadata.mode() & 0o002 == 0, "anyone can write to it");
        Ok(())
    }

    /// A path to the socket `name` that is short enough to bind, however long the home's is.
    pub(crate) fn socket(&self, name: &str) -> io::Result<SocketPath> {
        SocketPath::new(&self.0, name)
    }
}

pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// medulla's directory under the one that `variable` names, or under its default in the user's home.
pub(crate) fn xdg_directory(variable: &str, default: &str) -> Option<PathBuf> {
    let named = path_variable(variable).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(env::home_dir()?.join(default)))?.join("medulla"))
}
