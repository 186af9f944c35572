//! A file that keeps some of the disk aside, so that a task can be ended and removed when no byte is free.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use medulla_os::{Disk, allocate};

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
        if Disk::of(&self.0).is_ok_and(|disk| disk.free < PIECE_BYTES) {
            self.release();
        }
    }

    /// Takes back as much of its room as the disk has.
    pub fn fill(&self) {
        if let Err(error) = self.grow() {
            tracing::debug!("the ballast is short: {error}");
        }
    }

    /// Whether it has more than half of its room, which is all that a removal needs.
    pub fn has_spare_room(&self) -> bool {
        let size = fs::metadata(&self.0).map_or(0, |file| file.len());
        self.full_size().is_ok_and(|full| size > full / 2)
    }

    fn full_size(&self) -> io::Result<u64> {
        Ok(BYTES.min(Disk::of(&self.0)?.total / DISK_PARTS))
    }

    fn grow(&self) -> io::Result<()> {
        let file = File::options().append(true).create(true).open(&self.0)?;
        let wanted = self.full_size()?;
        for start in (file.metadata()?.len()..wanted).step_by(PIECE_BYTES as usize) {
            allocate(&file, start, PIECE_BYTES)?;
        }
        Ok(())
    }
}
