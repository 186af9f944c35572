//! The room on a file system.

use std::fs::File;
use std::io;
use std::path::Path;

use nix::fcntl::{FallocateFlags, fallocate};
use nix::sys::statvfs::statvfs;

/// A file system's size, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Disk {
    /// What this user may still fill.
    pub free: u64,
    /// All of it.
    pub total: u64,
}

impl Disk {
    /// The one that holds a file.
    pub fn of(path: &Path) -> io::Result<Self> {
        let disk = statvfs(path)?;
        let bytes = |blocks| blocks * disk.fragment_size();
        Ok(Self { free: bytes(disk.blocks_available()), total: bytes(disk.blocks()) })
    }
}

/// Gives a stretch of a file its room on the disk, without writing it.
pub fn allocate(file: &File, start: u64, bytes: u64) -> io::Result<()> {
    Ok(fallocate(file, FallocateFlags::empty(), start as _, bytes as _)?)
}
