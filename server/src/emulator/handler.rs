//! What each escape sequence does: alacritty's work, with guards and bookkeeping around it.

use alacritty_terminal::index::Column;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorShape, CursorStyle, Handler, Hyperlink, KeyboardModes,
    KeyboardModesApplyBehavior, LineClearMode, Mode, ModifyOtherKeys, NamedMode, NamedPrivateMode,
    PrivateMode, Rgb, StandardCharset, TabulationClearMode,
};
use medulla_model::screen::{Link, MAX_TITLE_BYTES, Size};
use medulla_model::text::is_unprintable;

use super::terminal::{Shadow, Terminal, line};

/// The depth of the title stack and of each keyboard stack. A deeper push drops the oldest entry.
const MAX_STACK: usize = 16;

macro_rules! unchanged {
    ($($method:ident($($argument:ident: $type:ty),*);)*) => {
        $(#[inline] fn $method(&mut self, $($argument: $type),*) { self.term.$method($($argument),*) })*
    };
}

impl Handler for Terminal {
    unchanged! {
        backspace();
        carriage_return();
        clear_tabs(mode: TabulationClearMode);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        move_backward(cols: usize);
        move_backward_tabs(count: u16);
        move_forward(cols: usize);
        move_forward_tabs(count: u16);
        report_mode(mode: Mode);
        reset_color(index: usize);
        save_cursor_position();
        set_color(index: usize, color: Rgb);
        set_cursor_shape(shape: CursorShape);
        set_cursor_style(style: Option<CursorStyle>);
        set_horizontal_tabstop();
        set_keypad_application_mode();
        set_mode(mode: Mode);
        terminal_attribute(attribute: Attr);
        text_area_size_chars();
        unset_keypad_application_mode();
        unset_mode(mode: Mode);
    }

    fn goto(&mut self, row: i32, col: usize) {
        self.term.goto(row, col);
        self.shadow.homed = (self.row(), self.col()) == (0, 0);
    }

    fn goto_line(&mut self, row: i32) {
        self.goto(row, self.col());
    }

    fn goto_col(&mut self, col: usize) {
        let homed = self.shadow.homed;
        self.place_cursor(self.row(), col.min(self.cols() - 1));
        self.shadow.homed = homed;
    }

    // alacritty's relative moves pass the region's margins, and add the origin a second time.
    fn move_up(&mut self, count: usize) {
        let top = Some(self.shadow.region.start).filter(|&top| top <= self.row()).unwrap_or(0);
        self.place_cursor(self.row().saturating_sub(count).max(top), self.col());
    }

    fn move_down(&mut self, count: usize) {
        let end = Some(self.shadow.region.end).filter(|&end| end > self.row()).unwrap_or(self.rows());
        self.place_cursor((self.row() + count).min(end - 1), self.col());
    }

    fn move_up_and_cr(&mut self, count: usize) {
        self.move_up(count);
        self.carriage_return();
    }

    fn move_down_and_cr(&mut self, count: usize) {
        self.move_down(count);
        self.carriage_return();
    }

    fn restore_cursor_position(&mut self) {
        self.term.restore_cursor_position();
        self.shadow.homed = false;
    }

    fn put_tab(&mut self, _: u16) {
        self.tab();
    }

    fn linefeed(&mut self) {
        self.index();
        if self.has(TermMode::LINE_FEED_NEW_LINE) {
            self.carriage_return();
        }
    }

    fn reverse_index(&mut self) {
        if self.row() == self.shadow.region.start {
            self.scroll_down(1);
        } else {
            self.term.reverse_index();
        }
    }

    fn scroll_up(&mut self, count: usize) {
        self.scroll_out(count);
    }

    fn scroll_down(&mut self, count: usize) {
        let region = self.shadow.region.clone();
        if let Some(lines) = self.showing_lines() {
            lines.insert_rows(region, count);
        }
        self.term.scroll_down(count);
    }

    fn insert_blank_lines(&mut self, count: usize) {
        if let Some(rows) = self.rows_from_cursor() {
            self.showing_lines().into_iter().for_each(|lines| lines.insert_rows(rows.clone(), count));
            self.term.insert_blank_lines(count);
        }
    }

    fn delete_lines(&mut self, count: usize) {
        if let Some(rows) = self.rows_from_cursor() {
            let count = count.min(rows.len());
            self.showing_lines().into_iter().for_each(|lines| lines.delete_rows(rows.clone(), count));
            self.term.delete_lines(count);
        }
    }

    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        let bottom = bottom.unwrap_or(usize::MAX).min(self.rows());
        if top < bottom {
            self.term.set_scrolling_region(top, Some(bottom));
            (self.shadow.region, self.shadow.homed) = (top - 1..bottom, false);
        }
    }

    fn insert_blank(&mut self, count: usize) {
        self.term.insert_blank(count);
        self.wrote(self.cols());
    }

    fn erase_chars(&mut self, count: usize) {
        self.term.erase_chars(count);
        self.wrote(0);
    }

    fn delete_chars(&mut self, count: usize) {
        // With a larger count, alacritty also erases to the left of the cursor.
        self.term.delete_chars(count.min(self.cols() - self.col()));
        self.wrote(0);
    }

    fn clear_line(&mut self, mode: LineClearMode) {
        let whole = matches!((&mode, self.col()), (LineClearMode::All, _) | (LineClearMode::Right, 0));
        if let LineClearMode::All = mode {
            self.end_line_above();
        }
        self.term.clear_line(mode);
        if whole { self.erased(self.row()..self.row() + 1) } else { self.wrote(0) }
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        let row = self.row();
        match mode {
            ClearMode::All => self.clear(),
            ClearMode::Below if self.shadow.homed && (row, self.col()) == (0, 0) => self.clear(),
            ClearMode::Below => {
                if self.col() == 0 {
                    self.end_line_above();
                }
                self.term.clear_screen(mode);
                self.erased(row + usize::from(self.col() > 0)..self.rows());
                self.wrote(0);
            }
            ClearMode::Above => {
                // alacritty leaves the top row alone when the cursor is on the second.
                self.term.grid_mut().reset_region(..line(row));
                self.erased(0..row);
                self.clear_line(LineClearMode::Left);
            }
            ClearMode::Saved => {}
        }
    }

    fn decaln(&mut self) {
        self.term.decaln();
        let (rows, cols) = (self.rows(), self.cols());
        if let Some(lines) = self.showing_lines() {
            (0..rows).for_each(|row| lines.wrote(row, cols));
        }
    }

    fn reset_state(&mut self) {
        self.switch_screen(false);
        self.seal_screen();
        self.term.reset_state();
        self.signals.reports.forget();
        self.shadow = Shadow { region: 0..self.rows(), ..Shadow::default() };
        self.synchronizing = None;
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        match mode.raw() {
            3 => self.change_column_mode(),
            47 | 1047 => self.switch_screen(true),
            1048 => self.save_cursor_position(),
            1049 if self.hidden_primary.is_some() => {}
            1049 => {
                self.save_cursor_position();
                self.switch_screen(true);
            }
            2026 => self.synchronizing = self.synchronizing.or(Some(self.lines.now)),
            _ => self.term.set_private_mode(mode),
        }
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        match mode.raw() {
            3 => self.change_column_mode(),
            47 | 1047 => self.switch_screen(false),
            1048 => self.restore_cursor_position(),
            1049 if self.hidden_primary.is_none() => {}
            1049 => {
                self.switch_screen(false);
                self.restore_cursor_position();
            }
            2026 => self.synchronizing = None,
            _ => self.term.unset_private_mode(mode),
        }
    }

    fn set_active_charset(&mut self, index: CharsetIndex) {
        self.shadow.shifted_out = index == CharsetIndex::G1;
        self.term.set_active_charset(index);
    }

    fn set_hyperlink(&mut self, link: Option<Hyperlink>) {
        let link = link.filter(|link| Link::is_safe(&link.uri));
        self.term.set_hyperlink(link.map(|link| Hyperlink { id: Some(String::new()), ..link }));
    }

    fn set_title(&mut self, title: Option<String>) {
        let mut title = title.unwrap_or_default();
        title.retain(|c| !is_unprintable(c));
        title.truncate(title.floor_char_boundary(MAX_TITLE_BYTES));
        self.shadow.title = title;
    }

    fn push_title(&mut self) {
        push(&mut self.shadow.title_stack, self.shadow.title.clone());
    }

    fn pop_title(&mut self) {
        if let Some(title) = self.shadow.title_stack.pop() {
            self.shadow.title = title;
        }
    }

    fn push_keyboard_mode(&mut self, flags: KeyboardModes) {
        push(&mut self.shadow.keyboard, flags.bits());
    }

    fn pop_keyboard_modes(&mut self, count: u16) {
        self.shadow.keyboard.truncate(self.shadow.keyboard.len().saturating_sub(count.into()));
    }

    fn set_keyboard_mode(&mut self, flags: KeyboardModes, behavior: KeyboardModesApplyBehavior) {
        let current = self.shadow.keyboard.pop().unwrap_or(0);
        self.shadow.keyboard.push(match behavior {
            KeyboardModesApplyBehavior::Replace => flags.bits(),
            KeyboardModesApplyBehavior::Union => current | flags.bits(),
            KeyboardModesApplyBehavior::Difference => current & !flags.bits(),
        });
    }

    fn set_modify_other_keys(&mut self, level: ModifyOtherKeys) {
        self.shadow.modify_other_keys = level as u8;
    }

    fn identify_terminal(&mut self, intermediate: Option<char>) {
        self.answer_identity(intermediate);
    }

    fn device_status(&mut self, query: usize) {
        self.answer_status(query);
    }

    fn report_private_mode(&mut self, mode: PrivateMode) {
        self.answer_private_mode(mode);
    }

    fn dynamic_color_sequence(&mut self, prefix: String, index: usize, terminator: &str) {
        self.answer_color(&prefix, index, terminator);
    }

    fn text_area_size_pixels(&mut self) {
        self.answer_pixels(4, self.rows(), self.cols());
    }

    fn report_keyboard_mode(&mut self) {
        self.answers.add(format_args!("\x1b[?{}u", self.shadow.keyboard.last().unwrap_or(&0)));
    }

    fn report_modify_other_keys(&mut self) {
        self.answers.add(format_args!("\x1b[>4;{}m", self.shadow.modify_other_keys));
    }
}

impl Terminal {
    /// Carries out a sequence that the parser lacks or mishandles, and says whether it was one.
    #[inline]
    pub fn intercept(&mut self, sequence: &[u8]) -> bool {
        match &sequence[1..] {
            b"[>q" | b"[>0q" => self.answer_version(),
            b"[16t" => self.answer_pixels(6, 1, 1),
            b"[!p" => self.soft_reset(),
            b"[>4n" | b"[>m" => self.shadow.modify_other_keys = 0,
            [b'[', count @ .., b'b'] => self.repeat(String::from_utf8_lossy(count).parse().unwrap_or(1)),
            #[cfg(test)]
            b"[666y" => panic!("a fault, for testing"),
            _ => return false,
        }
        true
    }

    fn repeat(&mut self, count: u64) {
        if let Some(c) = self.shadow.last_printed {
            (0..count.clamp(1, Size::MAX_COLS.into())).for_each(|_| self.print(c));
        }
    }

    fn soft_reset(&mut self) {
        let (row, col) = (self.row(), self.col());
        self.term.unset_mode(NamedMode::Insert.into());
        self.term.unset_private_mode(NamedPrivateMode::Origin.into());
        self.term.unset_private_mode(NamedPrivateMode::CursorKeys.into());
        self.term.set_private_mode(NamedPrivateMode::ShowCursor.into());
        self.term.set_private_mode(NamedPrivateMode::LineWrap.into());
        self.unset_keypad_application_mode();
        self.set_scrolling_region(1, None);
        self.set_active_charset(CharsetIndex::G0);
        let grid = self.term.grid_mut();
        (grid.cursor, grid.saved_cursor) = Default::default();
        (grid.cursor.point.line, grid.cursor.point.column) = (line(row), Column(col));
    }

    /// The width stays as it is, but the switch has its other effects.
    fn change_column_mode(&mut self) {
        self.set_scrolling_region(1, None);
        self.clear();
    }

    /// A real clear, which leaves what was on screen in the transcript.
    fn clear(&mut self) {
        if self.hidden_primary.is_none() {
            self.seal_screen();
        }
        self.term.grid_mut().reset_region(..);
    }

    /// Erasing a whole row ends the line that had wrapped onto it. Shells rely on that for their prompts.
    fn end_line_above(&mut self) {
        if let Some(above) = self.row().checked_sub(1) {
            let last = Column(self.cols() - 1);
            self.term.grid_mut()[line(above)][last].flags.remove(Flags::WRAPLINE);
        }
    }

    /// The rows from the cursor to the bottom of the region, if it is in the region.
    fn rows_from_cursor(&self) -> Option<std::ops::Range<usize>> {
        self.shadow.region.contains(&self.row()).then(|| self.row()..self.shadow.region.end)
    }
}

fn push<T>(stack: &mut Vec<T>, entry: T) {
    if stack.len() == MAX_STACK {
        stack.remove(0);
    }
    stack.push(entry);
}
