//! Has this process become another program, which gets some of its descriptors and a message.

use std::convert::Infallible;
use std::env;
use std::ffi::{CString, OsStr};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::signal::{SigSet, SigmaskHow};
use nix::unistd::execve;
use serde::{Deserialize, Serialize};

use crate::sys;

/// The number of a descriptor, by which a successor finds it. Its owner must keep it open until then.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Descriptor(RawFd);

impl Descriptor {
    /// The one that `file` has.
    pub fn of(file: impl AsFd) -> Self {
        Self(file.as_fd().as_raw_fd())
    }

    /// Takes it in the successor. That works once.
    pub fn inherit(self) -> io::Result<OwnedFd> {
        sys::adopt(self.0)
    }
}

/// A message in a file that exists only in memory.
pub struct Testament(File);

impl Testament {
    /// Makes one of `message`.
    pub fn write(message: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create("medulla", MFdFlags::MFD_CLOEXEC)?);
        file.write_all(message)?;
        Ok(Self(file))
    }

    /// The message in the one that [`Self::execute`] named by `value`, which is then closed.
    pub fn inherit(value: &OsStr) -> io::Result<Vec<u8>> {
        let number =
            value.to_str().and_then(|number| number.parse().ok()).ok_or(io::ErrorKind::InvalidInput)?;
        let mut message = Vec::new();
        Self(Descriptor(number).inherit()?.into()).open()?.read_to_end(&mut message)?;
        Ok(message)
    }

    /// A file to read it from.
    pub fn open(&self) -> io::Result<File> {
        let mut file = self.0.try_clone()?;
        file.rewind()?;
        Ok(file)
    }

    /// Becomes `program`, with `descriptors` still open and this named in `variable`. After an error, all is as
    /// it was. The successor starts with every signal blocked, as it has no handlers yet.
    pub fn execute(
        &self,
        program: &Path,
        arguments: &[&str],
        variable: &str,
        mut descriptors: Vec<Descriptor>,
    ) -> io::Result<Infallible> {
        let own = Descriptor::of(&self.0);
        descriptors.push(own);
        let mut words = vec![CString::new(program.as_os_str().as_bytes())?];
        for &argument in arguments {
            words.push(CString::new(argument)?);
        }
        let mut environment = vec![CString::new(format!("{variable}={}", own.0))?];
        for (name, value) in env::vars_os().filter(|(name, _)| name != variable) {
            environment.push(CString::new([name.as_bytes(), b"=", value.as_bytes()].concat())?);
        }

        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        let failure = descriptors
            .iter()
            .try_for_each(|descriptor| sys::set_inheritable(descriptor.0, true))
            .and_then(|()| execve(&words[0], &words, &environment));
        for descriptor in descriptors {
            sys::set_inheritable(descriptor.0, false).ok();
        }
        mask.thread_set_mask()?;
        Ok(failure?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_exec_leaves_every_descriptor_with_its_owner() {
        let file = File::open("/dev/null").unwrap();
        let (testament, descriptor) = (Testament::write(b"hello").unwrap(), Descriptor::of(&file));
        let Err(error) = testament.execute(Path::new("/dev/null/medulla"), &[], "NAME", vec![descriptor]);
        assert_eq!(error.kind(), io::ErrorKind::NotADirectory);
        assert!(descriptor.inherit().is_err());
        assert_eq!(io::read_to_string(testament.open().unwrap()).unwrap(), "hello");
    }
}
