//! Locks that say which process holds them, and that end with it.

use std::fs::File;
use std::io;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc::{self, F_RDLCK, F_UNLCK, F_WRLCK, c_int, c_short, off_t};

/// The bytes of a directory that stand for one role: one for each pid that there can be.
const ROLE_BYTES: off_t = 1 << 24;

/// Locks a whole file, until this process closes any descriptor of it.
pub fn lock(file: &File) -> io::Result<()> {
    fcntl(file, FcntlArg::F_SETLK(&range(F_WRLCK, 0, 0)))?;
    Ok(())
}

/// The other process that has locked a file. One in another pid namespace is 0.
pub fn locker(file: &File) -> io::Result<Option<u32>> {
    let mut found = range(F_WRLCK, 0, 0);
    fcntl(file, FcntlArg::F_GETLK(&mut found))?;
    Ok((found.l_type != F_UNLCK as c_short).then_some(found.l_pid.max(0) as u32))
}

/// Marks a directory with this process's id, for as long as this very descriptor is open. It lasts whatever is
/// deleted in the directory, and whoever else opens and closes that. Several may mark for one role.
pub fn mark(directory: &File, role: u8) -> io::Result<()> {
    // The kernel keeps no pid with this kind of lock, so the place of the lock says it.
    let place = off_t::from(role) * ROLE_BYTES + std::process::id() as off_t;
    fcntl(directory, FcntlArg::F_OFD_SETLK(&range(F_RDLCK, place, 1)))?;
    Ok(())
}

/// The id with which a directory is marked for a role, other than through this descriptor.
pub fn marker(directory: &File, role: u8) -> io::Result<Option<u32>> {
    let mut found = range(F_WRLCK, off_t::from(role) * ROLE_BYTES, ROLE_BYTES);
    fcntl(directory, FcntlArg::F_OFD_GETLK(&mut found))?;
    Ok((found.l_type != F_UNLCK as c_short).then_some((found.l_start % ROLE_BYTES) as u32))
}

/// A length of 0 reaches to the end.
fn range(kind: c_int, l_start: off_t, l_len: off_t) -> libc::flock {
    libc::flock { l_type: kind as c_short, l_whence: libc::SEEK_SET as c_short, l_start, l_len, l_pid: 0 }
}
