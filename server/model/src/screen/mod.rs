//! `medulla.screen.v1`: a terminal's visible state, and how a viewer's copy of it is kept current.

mod diff;
mod patch;
mod patches;
mod row;
mod stream;
mod style;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use diff::diff;
pub use patch::{Patch, RowPatch, Scroll, Span};
pub use patches::Patches;
pub use row::{Glyph, Layout, MAX_GLYPH_BYTES, Row, Run};
pub use stream::{ACK_EVERY, Frame, Received, Replica, Sender};
pub use style::{Attributes, Color, Link, Style, Underline};

/// The longest title, in bytes.
pub const MAX_TITLE_BYTES: usize = 1024;

/// What a terminal shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screen {
    /// Its size.
    pub size: Size,
    /// Its rows from the top, shared with earlier screens where they have not changed.
    pub rows: Vec<Arc<Row>>,
    /// Its cursor.
    pub cursor: Cursor,
    /// Its window title.
    pub title: String,
    /// The modes that say how input must be encoded.
    pub modes: Modes,
}

impl Screen {
    /// A screen with nothing on it.
    pub fn blank(size: Size) -> Self {
        Self {
            size,
            rows: vec![Arc::default(); size.rows().into()],
            cursor: Cursor::default(),
            title: String::new(),
            modes: Modes::default(),
        }
    }
}

/// A terminal's size, always within the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(u16, u16)")]
pub struct Size(u16, u16);

/// A size that is misspelled or outside the limits.
#[derive(Debug, thiserror::Error)]
#[error("a size is COLSxROWS, from 2x1 to {}x{}", Size::MAX_COLS, Size::MAX_ROWS)]
pub struct BadSize;

impl Size {
    /// The size of a task that is given none.
    pub const DEFAULT: Self = Self(120, 30);
    /// The widest terminal.
    pub const MAX_COLS: u16 = 1000;
    /// The tallest terminal.
    pub const MAX_ROWS: u16 = 500;

    /// Checks a size. One column cannot hold a wide character, so two is the least.
    pub fn new(cols: u16, rows: u16) -> Result<Self, BadSize> {
        let valid = (2..=Self::MAX_COLS).contains(&cols) && (1..=Self::MAX_ROWS).contains(&rows);
        if valid { Ok(Self(cols, rows)) } else { Err(BadSize) }
    }

    /// The width.
    pub fn cols(self) -> u16 {
        self.0
    }

    /// The height.
    pub fn rows(self) -> u16 {
        self.1
    }
}

impl TryFrom<(u16, u16)> for Size {
    type Error = BadSize;

    fn try_from((cols, rows): (u16, u16)) -> Result<Self, BadSize> {
        Self::new(cols, rows)
    }
}

impl FromStr for Size {
    type Err = BadSize;

    fn from_str(text: &str) -> Result<Self, BadSize> {
        let (cols, rows) = text.split_once(['x', 'X', '×']).ok_or(BadSize)?;
        let number = |text: &str| text.trim().parse().map_err(|_| BadSize);
        Self::new(number(cols)?, number(rows)?)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.0, self.1)
    }
}

/// Where the cursor is, counted from 0, and how it looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// Its row.
    pub row: u16,
    /// Its column.
    pub col: u16,
    /// Whether it is shown.
    pub visible: bool,
    /// Its shape, as the parameter of DECSCUSR: 0 is the terminal's default, 1 to 6 are a block,
    /// an underline and a bar, each blinking and then steady.
    pub shape: u8,
}

/// The modes that a program has asked its terminal for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modes {
    /// The alternate screen is showing.
    pub alternate_screen: bool,
    /// Cursor keys send application sequences.
    pub application_cursor: bool,
    /// The keypad sends application sequences.
    pub application_keypad: bool,
    /// Pastes are bracketed.
    pub bracketed_paste: bool,
    /// Focus changes are reported.
    pub focus_events: bool,
    /// On the alternate screen, the wheel sends cursor keys.
    pub alternate_scroll: bool,
    /// Which mouse events are reported: private mode 1000, 1002 or 1003, or 0 for none.
    pub mouse_tracking: u16,
    /// How they are encoded: private mode 1005 or 1006, or 0 for the original way.
    pub mouse_encoding: u16,
    /// The flags of the kitty keyboard protocol.
    pub kitty_keyboard: u8,
    /// The level of xterm's modifyOtherKeys.
    pub modify_other_keys: u8,
}
