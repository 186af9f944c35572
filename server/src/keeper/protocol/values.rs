//! What messages are made of. These stay as they are when the model's types change; only the conversions follow.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use medulla_model::control;
use medulla_model::input::{BadText, Code, Key, Text};
use medulla_model::screen::Size;
use medulla_model::task::TaskId;
use serde::{Deserialize, Serialize};

/// What a task runs, and in what surroundings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub command: Vec<OsString>,
    pub cwd: OsString,
    /// Of two entries for one name, the later wins.
    pub env: Vec<(OsString, OsString)>,
    pub umask: u32,
    /// The soft limit, which is all that a keeper of the first release gives a task.
    pub open_files: u64,
    pub size: Dimensions,
}

impl From<control::Invocation> for Program {
    fn from(process: control::Invocation) -> Self {
        let control::Invocation { command, cwd, env, umask, limits, size } = process;
        let open_files = medulla_os::limits::open_files(&limits);
        Self { command, cwd, env, umask, open_files, size: size.into() }
    }
}

/// The size of a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dimensions {
    cols: u16,
    rows: u16,
}

impl From<Size> for Dimensions {
    fn from(size: Size) -> Self {
        Self { cols: size.cols(), rows: size.rows() }
    }
}

impl From<Dimensions> for Size {
    /// A peer with wider limits gets the nearest size within ours.
    fn from(Dimensions { cols, rows }: Dimensions) -> Self {
        Self::new(cols.min(Self::MAX_COLS), rows.min(Self::MAX_ROWS)).unwrap_or(Self::DEFAULT)
    }
}

/// A message and keys that wait for their task to wake.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldInput {
    pub id: u64,
    pub task: TaskId,
    pub text: Option<String>,
    pub keys: Vec<HeldKey>,
}

impl From<control::Send> for HeldInput {
    fn from(send: control::Send) -> Self {
        let keys = send.keys.into_iter().map(HeldKey::from).collect();
        Self { id: send.id, task: send.task, text: send.text.map(String::from), keys }
    }
}

impl TryFrom<HeldInput> for control::Send {
    type Error = BadText;

    fn try_from(held: HeldInput) -> Result<Self, BadText> {
        let keys = held.keys.into_iter().map(Key::from).collect();
        Ok(Self { id: held.id, task: held.task, text: held.text.map(Text::try_from).transpose()?, keys })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldKey {
    code: HeldCode,
    /// Shift is 1, alt 2 and control 4.
    modifiers: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum HeldCode {
    Character(char),
    Letter(char),
    Number(u8),
}

impl From<Key> for HeldKey {
    fn from(key: Key) -> Self {
        let code = match key.code {
            Code::Character(character) => HeldCode::Character(character),
            Code::Letter(letter) => HeldCode::Letter(letter),
            Code::Number(number) => HeldCode::Number(number),
        };
        Self { code, modifiers: key.modifiers }
    }
}

impl From<HeldKey> for Key {
    fn from(key: HeldKey) -> Self {
        let code = match key.code {
            HeldCode::Character(character) => Code::Character(character),
            HeldCode::Letter(letter) => Code::Letter(letter),
            HeldCode::Number(number) => Code::Number(number),
        };
        Self { code, modifiers: key.modifiers }
    }
}

/// Tells one executable file from another. A file that is running can be replaced, but not rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binary {
    device: u64,
    inode: u64,
}

impl Binary {
    /// The one that this process runs, even if it has been replaced since.
    pub fn own() -> io::Result<Self> {
        Self::at(medulla_os::own_executable())
    }

    /// The one that is at `path` now.
    pub fn at(path: &Path) -> io::Result<Self> {
        path.metadata().map(|file| Self { device: file.dev(), inode: file.ino() })
    }
}
