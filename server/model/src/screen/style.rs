//! How text looks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Malformed;

/// A colour, as the program named it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Color {
    /// The viewer's own foreground or background.
    #[default]
    Default,
    /// One of the 16 named colours.
    Ansi(u8),
    /// One of the 256 indexed colours.
    Indexed(u8),
    /// Red, green and blue.
    Rgb(u8, u8, u8),
}

/// The attributes that are either on or off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attributes(u8);

bitflags::bitflags! {
    impl Attributes: u8 {
        /// Bold.
        const BOLD = 1;
        /// Faint, which programs use for suggestions and hints.
        const DIM = 1 << 1;
        /// Italic.
        const ITALIC = 1 << 2;
        /// Foreground and background swapped, whatever they are.
        const INVERSE = 1 << 3;
        /// Invisible.
        const HIDDEN = 1 << 4;
        /// Struck through.
        const STRIKE = 1 << 5;
    }
}

/// The kinds of underline, numbered as in SGR 4.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Underline {
    /// No line.
    #[default]
    None,
    /// One line.
    Single,
    /// Two lines.
    Double,
    /// A wave.
    Curly,
    /// Dots.
    Dotted,
    /// Dashes.
    Dashed,
}

/// The target of a hyperlink: printable ASCII, with a scheme that runs no code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Link(Arc<str>);

impl Link {
    const MAX_BYTES: usize = 2048;

    /// Whether `uri` may be passed on to a viewer.
    pub fn is_safe(uri: &str) -> bool {
        let scheme = uri.split_once(':').unwrap_or_default().0;
        ["http", "https", "file", "mailto"].iter().any(|safe| safe.eq_ignore_ascii_case(scheme))
            && uri.len() <= Self::MAX_BYTES
            && uri.bytes().all(|byte| byte.is_ascii_graphic())
    }

    /// The link to `uri`, if that is safe.
    pub fn new(uri: &str) -> Option<Self> {
        Self::is_safe(uri).then(|| Self(uri.into()))
    }

    /// The target.
    pub fn uri(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Link {
    type Error = Malformed;

    fn try_from(uri: String) -> Result<Self, Malformed> {
        Self::new(&uri).ok_or(Malformed("an unsafe link"))
    }
}

/// Everything about a character but which one it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Style {
    /// The text's colour.
    pub fg: Color,
    /// The background's.
    pub bg: Color,
    /// Bold, dim and so on.
    pub attributes: Attributes,
    /// The underline's kind.
    pub underline: Underline,
    /// The underline's colour.
    pub underline_color: Color,
    /// Where the text leads.
    pub link: Option<Link>,
}

/// The SGR parameter of each attribute.
const CODES: [(Attributes, &str); 6] = [
    (Attributes::BOLD, ";1"),
    (Attributes::DIM, ";2"),
    (Attributes::ITALIC, ";3"),
    (Attributes::INVERSE, ";7"),
    (Attributes::HIDDEN, ";8"),
    (Attributes::STRIKE, ";9"),
];

impl Style {
    /// The style of unstyled text.
    pub const PLAIN: Self = Self {
        fg: Color::Default,
        bg: Color::Default,
        attributes: Attributes::empty(),
        underline: Underline::None,
        underline_color: Color::Default,
        link: None,
    };

    /// The style that the parameters of an SGR sequence give to plain text.
    pub(crate) fn from_sgr(parameters: &str) -> Self {
        const UNDERLINES: [Underline; 6] = {
            use Underline::*;
            [None, Single, Double, Curly, Dotted, Dashed]
        };
        let (mut style, mut parameters) = (Self::PLAIN, parameters.split(';'));
        while let Some(parameter) = parameters.next() {
            let mut number = || parameters.next().and_then(|number| number.parse().ok()).unwrap_or(0);
            let mut color = || {
                if number() == 5 {
                    Color::Indexed(number())
                } else {
                    Color::Rgb(number(), number(), number())
                }
            };
            match parameter.parse::<u8>() {
                Ok(4) => style.underline = Underline::Single,
                Ok(code @ (30..=37 | 90..=97)) => style.fg = Color::Ansi(code % 10 + code / 90 * 8),
                Ok(code @ (40..=47 | 100..=107)) => style.bg = Color::Ansi(code % 10 + code / 100 * 8),
                Ok(38) => style.fg = color(),
                Ok(48) => style.bg = color(),
                Ok(58) => style.underline_color = color(),
                Ok(_) => style
                    .attributes
                    .extend(CODES.iter().filter(|code| code.1[1..] == *parameter).map(|code| code.0)),
                Err(_) => {
                    let kind = parameter
                        .strip_prefix("4:")
                        .and_then(|kind| UNDERLINES.get(kind.parse::<usize>().ok()?));
                    style.underline = *kind.unwrap_or(&style.underline);
                }
            }
        }
        style
    }

    /// Appends the SGR sequence that selects this style from any other. Links are not part of it.
    pub fn write_sgr(&self, out: &mut String) {
        out.push_str("\x1b[0");
        for (attribute, code) in CODES {
            if self.attributes.contains(attribute) {
                out.push_str(code);
            }
        }
        match self.underline {
            Underline::None => {}
            Underline::Single => out.push_str(";4"),
            kind => {
                out.push_str(";4:");
                out.push(char::from(b'0' + kind as u8));
            }
        }
        write_color(out, self.fg, 30);
        write_color(out, self.bg, 40);
        write_color(out, self.underline_color, 50);
        out.push('m');
    }
}

/// `base` is 30 for the foreground, 40 for the background and 50 for the underline.
#[inline]
fn write_color(out: &mut String, color: Color, base: u8) {
    let mut write = |parameters: &[u8]| {
        for &parameter in parameters {
            out.push(';');
            out.push_str(itoa::Buffer::new().format(parameter));
        }
    };
    match color {
        Color::Default => {}
        Color::Ansi(index @ 0..8) if base < 50 => write(&[base + index]),
        Color::Ansi(index @ 8..16) if base < 50 => write(&[base + 52 + index]),
        Color::Ansi(index) | Color::Indexed(index) => write(&[base + 8, 5, index]),
        Color::Rgb(red, green, blue) => write(&[base + 8, 2, red, green, blue]),
    }
}
