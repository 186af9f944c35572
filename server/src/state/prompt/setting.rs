//! The circumstances in which a prompt is read.

use medulla_os::Tty;

use super::context::EarlierPrompts;
use super::dialog_patterns::DialogPatterns;
use super::pending::PendingCall;
use crate::emulator::Wanted;

/// What is known of a program that waits, apart from its screen.
pub struct Setting<'a> {
    /// What a rule or its own report says that it asks.
    pub headline: &'a str,
    pub is_reported: bool,
    pub wanted: Option<Wanted>,
    pub tty: Tty,
    /// Whether typed words would be an answer, if it shows no options.
    pub takes_words: bool,
    /// Whether an agent's input box shows.
    pub takes_message: bool,
    /// Those of the agent that is running.
    pub dialog: Option<&'a DialogPatterns>,
    pub calls: &'a [PendingCall],
    pub earlier: &'a EarlierPrompts,
}
