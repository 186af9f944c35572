//! What makes a process the one server, or the one keeper, of a home.
//!
//! It locks its lock file, where every release looks for it. As that file can be deleted, it also marks the home
//! itself. Both end with the process, so the pid that gets signalled is never stale.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, ensure};
use medulla_os::{Process, lock};

use crate::{Daemon, Home};

/// A daemon's hold on its role. Its process must not open the lock file again: closing that would unlock it.
pub struct Claim {
    pub lock_file: File,
    pub home_directory: File,
}

impl Claim {
    /// Takes a role, or fails if another process has it.
    pub fn take(home: &Home, daemon: Daemon) -> Result<Self> {
        let lock_file = lock_file(home, daemon)?;
        let home_directory = File::open(home.path()).with_context(|| home.unusable())?;
        lock::mark(&home_directory, daemon as u8).with_context(|| home.unusable())?;
        ensure!(lock::marker(&home_directory, daemon as u8)?.is_none(), "another {daemon} is running");
        Ok(Self { lock_file, home_directory })
    }

    /// Makes the lock file again, if it has been deleted.
    pub fn renew(&mut self, home: &Home, daemon: Daemon) -> Result<()> {
        let inode = self.lock_file.metadata()?.ino();
        if !fs::metadata(home.file(&daemon.lock_name())).is_ok_and(|file| file.ino() == inode) {
            self.lock_file = lock_file(home, daemon)?;
        }
        Ok(())
    }

    /// The process that has a role.
    pub fn holder(home: &Home, daemon: Daemon) -> Result<Option<u32>> {
        let open = |path| match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            file => file.map(Some).with_context(|| home.unusable()),
        };
        let elsewhere = || format!("the {daemon} of {} runs in another pid namespace", home.path().display());
        if let Some(file) = open(home.file(&daemon.lock_name()))?
            && let Some(pid) = lock::locker(&file)?
        {
            ensure!(pid > 0, elsewhere());
            return Ok(Some(pid));
        }
        let Some(directory) = open(home.path().into())? else { return Ok(None) };
        let Some(pid) = lock::marker(&directory, daemon as u8)? else { return Ok(None) };
        ensure!(pid > 0 && may_be(pid, daemon)?, elsewhere());
        Ok(Some(pid))
    }
}

fn lock_file(home: &Home, daemon: Daemon) -> Result<File> {
    let file = home.create(&daemon.lock_name())?;
    lock::lock(&file).with_context(|| format!("another {daemon} is running"))?;
    Ok(file)
}

/// The kernel does not vouch for a mark's pid, which in this namespace may be some other program's.
fn may_be(pid: u32, daemon: Daemon) -> Result<bool> {
    let arguments = Process::find(pid)?.map(|process| process.arguments()).transpose()?.unwrap_or_default();
    // One that is ending has none.
    Ok(arguments.is_empty() || arguments[1..] == daemon.arguments())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_stays_taken_without_its_lock_file() {
        let directory = tempfile::tempdir().unwrap();
        let home = Home::at(directory.path());
        let first = Claim::take(&home, Daemon::Server).unwrap();
        fs::remove_file(home.file("server.lock")).unwrap();

        assert!(Claim::take(&home, Daemon::Server).is_err());
        assert!(Claim::take(&home, Daemon::Keeper).is_ok());
        drop(first);
        assert!(Claim::take(&home, Daemon::Server).is_ok());
    }
}
