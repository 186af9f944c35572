//! A file that keeps some of the disk aside, so that a task can be removed when no byte is free.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{FallocateFlags, fallocate, fstatvfs, statvfs};

/// Room for the database to take in a full log, and for one step of a removal.
const BYTES: u64 = 6 << 20;

/// On a tiny disk it takes no more than one part in so many.
const DISK_PARTS: u64 = 16;

/// It grows by this much at a time, so as to get what there is.
const PIECE_BYTES: u64 = 256 << 10;

pub struct Ballast(PathBuf);

impl Ballast {
    pub fn beside(database: &Path) -> Self {
        Self(database.with_file_name("ballast"))
    }

    pub fn release(&self) {
        fs::remove_file(&self.0).ok();
    }

    /// Makes room for opening the database, which creates files, if the disk has next to none.
    pub fn release_if_disk_is_full(&self) {
        if statvfs(&self.0).is_ok_and(|disk| disk.f_bavail * disk.f_frsize < PIECE_BYTES) {
            self.release();
        }
    }

    /// Takes back as much of its room as the disk has.
    pub fn fill(&self) {
        if let Err(error) = self.grow() {
            tracing::debug!("the ballast is short: {error}");
        }
    }

    fn grow(&self) -> io::Result<()> {
        let file = File::options().append(true).create(true).open(&self.0)?;
        let disk = fstatvfs(&file)?;
        let wanted = BYTES.min(disk.f_blocks * disk.f_frsize / DISK_PARTS);
        for start in (file.metadata()?.len()..wanted).step_by(PIECE_BYTES as usize) {
            fallocate(&file, FallocateFlags::empty(), start, PIECE_BYTES)?;
        }
        Ok(())
    }
}
