//! Keeps other people's text from acting as commands.

use std::borrow::Cow;

const MAX_LINE_CHARS: usize = 500;

/// Whether `c` could command a terminal, or reorder the text around it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each unprintable character spelled out, as in `\n` or `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unprintable(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// Whether `c` takes no room, and so could hide what a text says. The joiner of emoji is one.
pub fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'
            | '\u{1160}'
            | '\u{180e}'
            | '\u{3164}'
            | '\u{feff}'
            | '\u{ffa0}'
    ) || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}')
}

/// `text` for someone to decide on: it keeps its line ends and tabs, and has all else that would not show spelled out.
pub fn disarmed(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) || is_unprintable(c) && !matches!(c, '\n' | '\t') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `text` as one printable line, for a notification or a summary. It ends in `…` if it is cut.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || is_unprintable(c)).filter(|word| !word.is_empty());
    let mut shown =
        words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).filter(|&c| !is_invisible(c));
    let mut line: String = shown.by_ref().take(MAX_LINE_CHARS - 1).collect();
    line.extend(shown.next().map(|last| if shown.next().is_some() { '…' } else { last }));
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_decided_on_hides_nothing() {
        assert_eq!(
            super::disarmed("a\n\tb\r\u{200b}\u{202e}\u{e0041}"),
            "a\n\tb\\r\\u{200b}\\u{202e}\\u{e0041}"
        );
        assert_eq!(super::one_line(" a\u{200b}\n\u{202e}b"), "a b");
        assert_eq!(
            [500, 501].map(|length| super::one_line(&"x".repeat(length)).ends_with("x…")),
            [false, true]
        );
    }

    #[test]
    fn controls_are_spelled_out() {
        assert_eq!(super::printable("é\n\x1b[2J\u{9b}\u{202e}"), r"é\n\u{1b}[2J\u{9b}\u{202e}");
    }
}
