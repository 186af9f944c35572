//! Finds which of the calls in an agent's session a dialog is about. The session has all of one that a screen cuts.

use std::ops::Range;

use crate::static_regex::static_regex;

// How medulla and the agents spell out a character that would not show.
static_regex!(SPELLED, r"\\u\{[0-9a-f]+\}|<U\+[0-9A-F]+>|\\r");
static_regex!(ARGUMENT, r"^[a-z_A-Z]+: ");
static_regex!(EDITS, r"(?i)\A\w*(?:edit|write|replace|patch|create|plan)\w*:|\*\*\* Begin Patch");
static_regex!(FILE, r"(?m)(?:\A\w+: |^\*\*\* \w+ File: )(?:.*/)?([^/\n]+)$");

const TELLING_LETTERS: usize = 8;

/// A call of a tool that has no result yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PendingCall {
    pub id: String,
    /// The tool's name, a colon, its main argument, and any others on lines of their own.
    pub text: String,
}

impl PendingCall {
    /// Stands for a plan that an agent has proposed without calling a tool.
    pub fn proposing(id: String, plan: &str) -> Self {
        Self { id, text: format!("propose\nplan: {plan}") }
    }

    /// The plan that it asks to have approved.
    pub fn plan(&self) -> Option<&str> {
        let plan = self.text.split_once('\n')?.1.strip_prefix("plan: ")?;
        Some(plan.split("\nplanFilePath: ").next().unwrap_or(plan).trim_end())
    }
}

pub enum Agreement<'a> {
    /// These lines of the dialog are this command, or its start or its end.
    Command {
        call: &'a PendingCall,
        lines: Range<usize>,
        command: &'a str,
    },
    /// The dialog names the file that this call changes.
    Subject(&'a PendingCall),
    /// It may be about one that it does not show as it is.
    Doubtful,
    None,
}

pub fn agreement<'a>(lines: &[&str], is_cut: bool, calls: &'a [PendingCall]) -> Agreement<'a> {
    let bare: Vec<_> = lines.iter().map(|line| visible(line)).collect();
    let mut agreeing: Vec<_> = calls.iter().filter_map(|call| agrees(call, lines, &bare, is_cut)).collect();
    match agreeing.len() {
        1 => agreeing.remove(0),
        0 if !calls.iter().any(|call| SPELLED.is_match(&call.text)) => Agreement::None,
        _ => Agreement::Doubtful,
    }
}

/// Whether some line of a dialog, which may be drawn as Markdown, is from this call.
pub fn quotes(lines: &[&str], call: &PendingCall) -> bool {
    let all = letters(&call.text);
    lines.iter().map(|line| letters(line)).any(|line| line.len() >= TELLING_LETTERS && all.contains(&line))
}

/// Whether what a dialog shows is from a text, but for a line of its own at either end.
pub fn is_excerpt(shown: &str, text: &str) -> bool {
    let all = letters(text);
    let mut is_from_it: Vec<_> =
        shown.lines().map(letters).filter(|line| !line.is_empty()).map(|line| all.contains(&line)).collect();
    is_from_it.pop_if(|is_from_it| !*is_from_it);
    is_from_it.contains(&true) && !is_from_it[1..].contains(&false)
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).collect()
}

fn agrees<'a>(call: &'a PendingCall, lines: &[&str], bare: &[String], is_cut: bool) -> Option<Agreement<'a>> {
    if EDITS.is_match(&call.text) {
        let is_named = |file: &str| lines.iter().any(|line| line.contains(file));
        let is_command = lines.iter().any(|line| line.trim_start().starts_with("$ "));
        let names = FILE.captures_iter(&call.text).any(|found| is_named(&found[1]));
        return (names && !is_command).then_some(Agreement::Subject(call));
    }
    let command = call.text.split_once(": ")?.1;
    // The screen does not have the other arguments, such as a time-out.
    let others = command.lines().rev().take_while(|line| ARGUMENT.is_match(line)).count();
    let count = command.lines().count();
    (count.saturating_sub(others).max(1)..=count).rev().find_map(|kept| {
        let literal = visible(&command.lines().take(kept).collect::<String>());
        Some(Agreement::Command { call, lines: place_of(&literal, bare, is_cut)?, command })
    })
}

/// The lines that are all of `literal`; or the last, if they are its start; or the first, if they are its end.
fn place_of(literal: &str, lines: &[String], is_cut: bool) -> Option<Range<usize>> {
    let from = |start: usize| {
        let first =
            lines[start].strip_prefix('$').filter(|rest| literal.starts_with(rest)).unwrap_or(&lines[start]);
        let mut rest = literal.strip_prefix(first).filter(|_| !first.is_empty())?;
        for (place, line) in lines.iter().enumerate().skip(start + 1) {
            if rest.is_empty() {
                return Some((start..place, true));
            }
            rest = rest.strip_prefix(line.as_str())?;
        }
        Some((start..lines.len(), rest.is_empty()))
    };
    // A dialog that says that it is cut is not about a command that it shows whole.
    let starting = (0..lines.len()).filter_map(from).filter(|(_, is_all)| !(*is_all && is_cut));
    let (whole, begun): (Vec<_>, Vec<_>) = starting.partition(|(_, is_all)| *is_all);
    let ending = || {
        // Before the command, a dialog may have a line for its title.
        let mut runs = (0..lines.len().min(2))
            .flat_map(|start| (start + 1..=lines.len()).rev().map(move |end| start..end));
        runs.find(|run| {
            let shown = lines[run.clone()].concat();
            is_cut
                && !lines[run.end - 1].is_empty()
                && literal.len() > shown.len()
                && literal.ends_with(&shown)
        })
    };
    whole.into_iter().last().or(begun.into_iter().next()).map(|(lines, _)| lines).or_else(ending)
}

/// What a screen and a session are sure to have alike.
fn visible(text: &str) -> String {
    SPELLED.replace_all(text, "").chars().filter(|c| c.is_ascii_graphic() || c.is_alphanumeric()).collect()
}
