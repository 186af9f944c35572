//! Enough of a shell's grammar to find the commands in a `sh -c` script, and the words of each.

use std::ffi::{OsStr, OsString};
use std::ops::Range;

const SHELLS: [&str; 7] = ["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];

/// Running one of these again changes nothing but the shell.
const HARMLESS: [&str; 9] = ["cd", "export", "unset", "set", "umask", "ulimit", ".", "source", "echo"];

/// A command that starts with one of these is part of a larger one.
const COMPOUND: [&str; 9] = ["if", "then", "else", "elif", "while", "until", "do", "{", "!"];

#[derive(Clone, Debug)]
pub struct Word {
    /// What the program gets, unless it is expanded.
    pub text: OsString,
    pub expansion: Expansion,
    /// How a script has it.
    written: Option<String>,
    /// Where it ends in that script.
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expansion {
    None,
    /// It becomes one word, of any text.
    One,
    /// It becomes any number of words.
    Many,
}

impl Word {
    pub fn literal(text: impl AsRef<OsStr>) -> Self {
        Self { text: text.as_ref().into(), expansion: Expansion::None, written: None, end: 0 }
    }

    /// How to write it in a script.
    pub fn source(&self) -> Option<String> {
        self.written.clone().or_else(|| Some(shlex::try_quote(self.text.to_str()?).ok()?.into()))
    }

    /// This as the value of a long flag, in one word.
    pub fn joined_to(&self, flag: &str) -> Self {
        let mut text = OsString::from(format!("{flag}="));
        text.push(&self.text);
        Self { text, written: self.written.as_ref().map(|written| format!("{flag}={written}")), ..*self }
    }
}

#[derive(Default)]
pub struct SimpleCommand {
    pub words: Vec<Word>,
    pub range: Range<usize>,
    /// Whether it has no redirection, reads no pipe, and is in no loop or condition.
    pub is_plain: bool,
}

impl SimpleCommand {
    pub fn texts(&self) -> Vec<String> {
        self.words.iter().map(|word| word.text.to_string_lossy().into()).collect()
    }

    pub fn is_harmless(&self) -> bool {
        let texts = self.texts();
        let has_substitution = texts.iter().any(|text| text.contains("$(") || text.contains('`'));
        let program = texts.iter().find(|text| !is_assignment(text));
        self.is_plain
            && !has_substitution
            && program.is_none_or(|program| HARMLESS.contains(&program.as_str()))
    }
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// Which word of a command is a script for a shell that it starts.
pub fn position_in(command: &[String]) -> Option<usize> {
    let shell =
        command.iter().position(|word| word.rsplit('/').next().is_some_and(|name| SHELLS.contains(&name)))?;
    // `-o` takes the name of an option, as in `-euo pipefail`.
    let is_flag = |at: &usize| {
        command[*at].starts_with('-') || command[at - 1].starts_with('-') && command[at - 1].ends_with('o')
    };
    let flags: Vec<_> = (shell + 1..command.len()).take_while(is_flag).map(|at| &command[at]).collect();
    let has_script =
        flags.iter().any(|flag| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c'));
    Some(shell + 1 + flags.len()).filter(|&at| has_script && at < command.len())
}

pub fn commands(script: &str) -> Vec<SimpleCommand> {
    let (mut commands, mut at) = (Vec::new(), 0);
    let mut command = SimpleCommand { is_plain: true, ..SimpleCommand::default() };
    loop {
        let rest = &script[at..];
        match rest.as_bytes() {
            [b' ' | b'\t', ..] => at += 1,
            [b'\\', b'\n', ..] => at += 2,
            [b'#', ..] => at += rest.find('\n').unwrap_or(rest.len()),
            [b'<' | b'>', rest @ ..] => {
                command.is_plain = false;
                at += 1 + usize::from(rest.starts_with(b"&"));
            }
            [] | [b';' | b'&' | b'|' | b'\n' | b'(' | b')', ..] => {
                let next = SimpleCommand { is_plain: !rest.starts_with('|'), ..SimpleCommand::default() };
                if !command.words.is_empty() {
                    commands.push(std::mem::replace(&mut command, next));
                }
                if rest.is_empty() {
                    return commands;
                }
                at += 1;
            }
            _ => {
                let word = word_at(script, at);
                if command.words.is_empty() {
                    command.range.start = at;
                    command.is_plain &= !COMPOUND.iter().any(|keyword| word.text == *keyword);
                }
                (at, command.range.end) = (word.end, word.end);
                command.words.push(word);
            }
        }
    }
}

fn word_at(script: &str, start: usize) -> Word {
    let bytes = script.as_bytes();
    // What has yet to be closed, by the byte that closes it.
    let (mut open, mut expansion, mut at) = (Vec::new(), Expansion::None, start);
    while let Some(&byte) = bytes.get(at) {
        let (inside, next) = (open.last().copied(), bytes.get(at + 1).copied());
        let in_quotes = if open.first() == Some(&b'"') { Expansion::One } else { Expansion::Many };
        match byte {
            _ if inside == Some(byte) => drop(open.pop()),
            _ if inside == Some(b'\'') => {}
            b'\\' => at += 1,
            b'$' => {
                let is_list = bytes[at..].starts_with(b"$@") || bytes[at..].starts_with(b"${@");
                expansion = expansion.max(if is_list { Expansion::Many } else { in_quotes });
                if let Some(bracket @ (b'(' | b'{')) = next {
                    open.push(if bracket == b'(' { b')' } else { b'}' });
                    at += 1;
                }
            }
            b'`' => {
                expansion = expansion.max(in_quotes);
                open.push(byte);
            }
            _ if inside == Some(b'"') => {}
            b'\'' | b'"' => open.push(byte),
            b'(' if inside.is_some() => open.push(b')'),
            _ if inside.is_none() && b" \t\n;&|()<>".contains(&byte) => break,
            _ => {}
        }
        at += 1;
    }
    let end = script.ceil_char_boundary(at);
    let written = &script[start..end];
    let text = shlex::split(written).map_or(written.into(), |words| words.join(" "));
    Word { text: text.into(), expansion, written: Some(written.into()), end }
}
