//! Reads `/proc`, and keeps "it is not there" apart from "it cannot be read".

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use nix::libc::ESRCH;

/// Room for most files, which then take one read.
const USUAL_BYTES: usize = 4096;

/// The system did not tell, for this reason. The truth may be anything.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Unknown {
    reason: String,
    is_forbidden: bool,
}

impl Unknown {
    pub(crate) fn because(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), is_forbidden: false }
    }

    pub(crate) fn unreadable(path: impl AsRef<Path>, error: io::Error) -> Self {
        Self {
            reason: format!("cannot read {}: {error}", path.as_ref().display()),
            is_forbidden: error.kind() == ErrorKind::PermissionDenied,
        }
    }

    /// Whether this user may not know, so that asking again is no use.
    pub fn is_forbidden(&self) -> bool {
        self.is_forbidden
    }
}

/// What tells this boot from others.
pub fn boot_id() -> Result<String, Unknown> {
    const PATH: &str = "/proc/sys/kernel/random/boot_id";
    fs::read_to_string(PATH).map_err(|error| Unknown::unreadable(PATH, error))
}

/// A path to the file that this process runs, even if that has been replaced or deleted.
pub fn own_executable() -> &'static Path {
    Path::new("/proc/self/exe")
}

/// The outcome of a look at `path`, or `None` if what that describes has gone.
pub fn unless_gone<T>(path: impl AsRef<Path>, outcome: io::Result<T>) -> Result<Option<T>, Unknown> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == ErrorKind::NotFound || error.raw_os_error() == Some(ESRCH) => Ok(None),
        Err(error) => Err(Unknown::unreadable(path, error)),
    }
}

/// A file's bytes, which are none if its process has gone.
pub fn read(path: &str) -> Result<Vec<u8>, Unknown> {
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    // A bare `File` would first ask for its size, which is always 0 here.
    let outcome = File::open(path).and_then(|file| file.take(u64::MAX).read_to_end(&mut bytes));
    unless_gone(path, outcome)?;
    Ok(bytes)
}

/// The entries of a directory whose names are numbers.
pub fn numbered(directory: &str) -> Result<Vec<u32>, Unknown> {
    let list = || {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(directory)? {
            numbers.extend(entry?.file_name().to_str().and_then(|name| name.parse::<u32>().ok()));
        }
        Ok(numbers)
    };
    Ok(unless_gone(directory, list())?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use nix::libc::{EACCES, EMFILE, ENOENT};

    use super::*;

    #[test]
    fn only_what_is_missing_has_gone() {
        let look = |errno| unless_gone::<()>("/proc/1/stat", Err(io::Error::from_raw_os_error(errno)));
        assert_eq!([look(ENOENT), look(ESRCH)], [Ok(None), Ok(None)]);
        assert!(look(EACCES).unwrap_err().is_forbidden());
        assert!(!look(EMFILE).unwrap_err().is_forbidden());
    }
}
