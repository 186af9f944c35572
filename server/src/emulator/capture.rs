//! Translates between alacritty's cells and the model's screen.

use std::sync::Arc;

use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags, Hyperlink};
use alacritty_terminal::vte::ansi::{self, CursorShape, CursorStyle, NamedColor};
use medulla_model::screen::{
    Attributes, Color, Cursor, Glyph, Layout, Link, Modes, Row, Screen, Style, Underline,
};

use super::terminal::{Terminal, Touched, line};

const ATTRIBUTES: [(Flags, Attributes); 6] = [
    (Flags::BOLD, Attributes::BOLD),
    (Flags::DIM, Attributes::DIM),
    (Flags::ITALIC, Attributes::ITALIC),
    (Flags::INVERSE, Attributes::INVERSE),
    (Flags::HIDDEN, Attributes::HIDDEN),
    (Flags::STRIKEOUT, Attributes::STRIKE),
];

const UNDERLINES: [(Flags, Underline); 5] = [
    (Flags::UNDERLINE, Underline::Single),
    (Flags::DOUBLE_UNDERLINE, Underline::Double),
    (Flags::UNDERCURL, Underline::Curly),
    (Flags::DOTTED_UNDERLINE, Underline::Dotted),
    (Flags::DASHED_UNDERLINE, Underline::Dashed),
];

const NAMED: [NamedColor; 16] = {
    use NamedColor::*;
    [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        White,
        BrightBlack,
        BrightRed,
        BrightGreen,
        BrightYellow,
        BrightBlue,
        BrightMagenta,
        BrightCyan,
        BrightWhite,
    ]
};

/// The flags that say where a cell stands in its line, rather than how it looks.
const LAYOUT_FLAGS: Flags = Flags::WRAPLINE
    .union(Flags::WIDE_CHAR)
    .union(Flags::WIDE_CHAR_SPACER)
    .union(Flags::LEADING_WIDE_CHAR_SPACER)
    .union(super::print::TAB_END);

/// Whether two cells are sure to have one style.
#[inline]
pub fn look_alike(a: &Cell, b: &Cell) -> bool {
    (a.fg, a.bg) == (b.fg, b.bg)
        && (a.flags ^ b.flags).difference(LAYOUT_FLAGS).is_empty()
        && a.extra.as_ref().map(Arc::as_ptr) == b.extra.as_ref().map(Arc::as_ptr)
}

/// A cell's style, but for its link.
pub fn style_of(cell: &Cell) -> Style {
    let color = |color| match color {
        ansi::Color::Named(name) if name <= NamedColor::BrightWhite => Color::Ansi(name as u8),
        ansi::Color::Named(_) => Color::Default,
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    };
    Style {
        fg: color(cell.fg),
        bg: color(cell.bg),
        attributes: ATTRIBUTES
            .iter()
            .filter(|(flag, _)| cell.flags.contains(*flag))
            .map(|pair| pair.1)
            .collect(),
        underline: UNDERLINES
            .iter()
            .find(|(flag, _)| cell.flags.contains(*flag))
            .map_or(Underline::None, |p| p.1),
        underline_color: cell.underline_color().map_or(Color::Default, color),
        link: None,
    }
}

/// A blank cell in `style`.
pub fn cell_in(style: &Style) -> Cell {
    let color = |color| match color {
        Color::Default => None,
        Color::Ansi(index) => NAMED.get(usize::from(index)).map(|&name| ansi::Color::Named(name)),
        Color::Indexed(index) => Some(ansi::Color::Indexed(index)),
        Color::Rgb(r, g, b) => Some(ansi::Color::Spec(ansi::Rgb { r, g, b })),
    };
    let attributes = ATTRIBUTES.iter().filter(|pair| style.attributes.contains(pair.1)).map(|pair| pair.0);
    let underline = UNDERLINES.iter().filter(|pair| pair.1 == style.underline).map(|pair| pair.0);
    let mut cell = Cell { flags: attributes.chain(underline).collect(), ..Cell::default() };
    cell.fg = color(style.fg).unwrap_or(cell.fg);
    cell.bg = color(style.bg).unwrap_or(cell.bg);
    cell.set_underline_color(color(style.underline_color));
    cell.set_hyperlink(style.link.as_ref().map(|link| Hyperlink::new(Some(""), link.uri().into())));
    cell
}

/// Gives styles with their links, until the links add up to more than any real screen has.
pub struct Styler {
    link_bytes_left: usize,
}

impl Styler {
    pub fn new() -> Self {
        Self { link_bytes_left: 256 << 10 }
    }

    pub fn style(&mut self, cell: &Cell) -> Style {
        let link = cell.hyperlink().and_then(|link| {
            self.link_bytes_left = self.link_bytes_left.checked_sub(link.uri().len())?;
            Link::new(link.uri())
        });
        Style { link, ..style_of(cell) }
    }
}

impl Terminal {
    /// The screen as it is, sharing the rows that are as they were in `previous`, the last one captured.
    pub fn capture(&mut self, previous: &Screen) -> Screen {
        let (mut styler, touched) = (Styler::new(), std::mem::replace(&mut self.touched, Touched::CursorRow));
        let rows = (0..self.rows()).map(|index| {
            if touched == Touched::CursorRow && index != self.row() {
                return previous.rows[index].clone();
            }
            let row = capture_row(&self.term.grid()[line(index)][..], &mut styler);
            previous.rows.get(index).filter(|old| ***old == row).cloned().unwrap_or_else(|| Arc::new(row))
        });
        let cursor = Cursor {
            row: self.row() as u16,
            col: self.col() as u16,
            visible: self.has(TermMode::SHOW_CURSOR),
            shape: self.cursor_shape(),
        };
        Screen {
            size: self.size,
            rows: rows.collect(),
            cursor,
            title: self.shadow.title.clone(),
            modes: self.modes(),
        }
    }

    /// The cursor's style, as the parameter of DECSCUSR.
    pub fn cursor_shape(&self) -> u8 {
        let CursorStyle { shape, blinking } = self.term.cursor_style();
        match shape {
            CursorShape::Block => 2 - u8::from(blinking),
            CursorShape::Underline => 4 - u8::from(blinking),
            CursorShape::Beam => 6 - u8::from(blinking),
            CursorShape::HollowBlock | CursorShape::Hidden => 0,
        }
    }

    fn modes(&self) -> Modes {
        let first_set = |modes: &[(TermMode, u16)]| modes.iter().find(|m| self.has(m.0)).map_or(0, |m| m.1);
        Modes {
            alternate_screen: self.hidden_primary.is_some(),
            application_cursor: self.has(TermMode::APP_CURSOR),
            application_keypad: self.has(TermMode::APP_KEYPAD),
            bracketed_paste: self.has(TermMode::BRACKETED_PASTE),
            focus_events: self.has(TermMode::FOCUS_IN_OUT),
            alternate_scroll: self.has(TermMode::ALTERNATE_SCROLL),
            mouse_tracking: first_set(&[
                (TermMode::MOUSE_REPORT_CLICK, 1000),
                (TermMode::MOUSE_DRAG, 1002),
                (TermMode::MOUSE_MOTION, 1003),
            ]),
            mouse_encoding: first_set(&[(TermMode::UTF8_MOUSE, 1005), (TermMode::SGR_MOUSE, 1006)]),
            kitty_keyboard: self.shadow.keyboard.last().copied().unwrap_or(0),
            modify_other_keys: self.shadow.modify_other_keys,
        }
    }
}

fn capture_row(cells: &[Cell], styler: &mut Styler) -> Row {
    let untouched = Cell::default();
    let end = cells.iter().rposition(|cell| *cell != untouched).map_or(0, |last| last + 1);
    let (mut row, mut text, mut col) = (Row::default(), String::new(), 0);
    let (mut styled_like, mut style) = (&untouched, Style::PLAIN);
    while col < end {
        let cell = &cells[col];
        if !look_alike(cell, styled_like) {
            (styled_like, style) = (cell, styler.style(cell));
        }
        let is_simple = |next: &&Cell| {
            look_alike(next, cell)
                && !next.flags.contains(Flags::WIDE_CHAR)
                && next.zerowidth().is_none_or(<[_]>::is_empty)
        };
        let shown = |cell: &Cell| if cell.c == '\t' { ' ' } else { cell.c };
        text.clear();
        let simple = cells[col..end].iter().take_while(is_simple).count();
        if simple > 0 {
            text.extend(cells[col..][..simple].iter().map(shown));
            row.put_text(col, &style, Layout::Narrow, &text);
            col += simple;
            continue;
        }
        // Erasing and shifting can leave half of a wide character, which shows as a blank.
        let is_wide = cell.flags.contains(Flags::WIDE_CHAR);
        let wide =
            is_wide && cells.get(col + 1).is_some_and(|next| next.flags.contains(Flags::WIDE_CHAR_SPACER));
        text.push(if wide == is_wide { shown(cell) } else { ' ' });
        text.extend(cell.zerowidth().unwrap_or_default().iter().filter(|&&c| c != '\t' && wide == is_wide));
        let glyph = Glyph { text: &text, wide, style: &style };
        row.put(col, glyph);
        col += glyph.width();
    }
    row
}
