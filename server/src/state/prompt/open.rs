//! The prompt that a task is asking, and whether what it shows later is still that asking.

use std::sync::Arc;

use medulla_model::prompt::{Prompt, PromptId};
use serde::{Deserialize, Serialize};

use super::reading::{Form, Reading, is_same_wording, offer};

/// What is stored of an asking, which is enough to know it again after a restart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asked {
    pub prompt: Prompt,
    pub question: String,
    /// Whether Enter would choose an option, rather than submit text.
    pub is_dialog: bool,
    /// How many options its list had scrolled past.
    #[serde(default)]
    pub skipped: usize,
    screen: u64,
    call: Option<String>,
}

/// The weightiest input that a prompt has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    /// None, or none but arrows and the like.
    Nothing,
    /// Characters that wait for Enter.
    Typed,
    /// A character that may be its answer.
    Keyed,
    Submitted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Same,
    /// It has had its answer, and is only still on the screen.
    Over,
    Other,
}

pub struct OpenPrompt {
    pub asked: Arc<Asked>,
    /// What it was last read as, with nothing typed into it. A server that takes over has yet to read it.
    reading: Option<Arc<Reading>>,
    touch: Touch,
    /// Whether the program has printed since it may have been answered.
    has_reacted: bool,
}

impl Asked {
    fn new(id: PromptId, reading: &Reading, is_dialog: bool) -> Self {
        let Reading { kind, text, question, is_whole, form, call, screen, .. } = reading.clone();
        let prompt =
            Prompt { id, kind, text, is_whole, options: form.options(), is_multiple: form.is_multiple() };
        let skipped = form.menu().map_or(0, |menu| menu.skipped);
        Self { prompt, question, is_dialog, skipped, screen, call }
    }

    fn is_read_in(&self, reading: &Reading) -> bool {
        let is_worded_alike = is_same_wording(&self.prompt.text, &reading.text)
            && is_same_wording(&offer(&self.prompt.options), &offer(&reading.form.options()));
        (self.call.is_none() || self.call == reading.call)
            && (self.screen == reading.screen || is_worded_alike)
    }
}

impl OpenPrompt {
    pub fn new(id: PromptId, reading: Arc<Reading>, is_dialog: bool) -> Self {
        let asked = Asked::new(id, &reading, is_dialog).into();
        Self { asked, reading: Some(reading), touch: Touch::Nothing, has_reacted: false }
    }

    /// One that an earlier server stored, and that it may have answered.
    pub fn taken_over(asked: Arc<Asked>, was_answered: bool) -> Self {
        let touch = if was_answered { Touch::Submitted } else { Touch::Nothing };
        Self { asked, reading: None, touch, has_reacted: was_answered }
    }

    /// The next asking. An echo of this one's answer is no part of it.
    pub fn followed_by(&self, id: PromptId, reading: Arc<Reading>, is_dialog: bool) -> Self {
        match &self.reading {
            Some(own) if self.is_spent() && own.is_echoed_by(&reading) => {
                Self { reading: Some(reading), ..Self::new(id, own.clone(), is_dialog) }
            }
            _ => Self::new(id, reading, is_dialog),
        }
    }

    /// Whether it may have had its answer.
    pub fn is_spent(&self) -> bool {
        self.touch >= Touch::Keyed
    }

    pub fn has_had_input(&self) -> bool {
        self.touch > Touch::Nothing
    }

    pub fn is_in_agent(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.is_in_agent)
    }

    /// Whether a reading is of this, with nothing typed into it.
    pub fn is_read_in(&self, reading: &Reading) -> bool {
        self.reading.as_ref().map_or_else(|| self.asked.is_read_in(reading), |own| own.is_same(reading))
    }

    /// The same, or with something typed into it.
    pub fn is_shown_in(&self, reading: &Reading) -> bool {
        let is_typed_into = |own: &Arc<Reading>| own.is_typed_into(reading);
        self.is_read_in(reading)
            || matches!(self.touch, Touch::Typed | Touch::Keyed)
                && self.reading.as_ref().is_some_and(is_typed_into)
    }

    /// Notes input, and says whether that may have answered it.
    pub fn note_input(&mut self, touch: Touch) -> bool {
        let takes_letters = |own: &Arc<Reading>| match &own.form {
            Form::Line { replies, .. } => {
                own.tty.takes_keys && (!replies.is_empty() || own.tty.is_being_read)
            }
            Form::Menu(_) | Form::Opaque => true,
        };
        let is_for_enter = touch == Touch::Keyed && !self.reading.as_ref().is_none_or(takes_letters);
        let touch = if is_for_enter { Touch::Typed } else { touch };
        self.has_reacted &= touch < Touch::Keyed;
        self.touch = self.touch.max(touch);
        touch >= Touch::Keyed
    }

    pub fn note_output(&mut self) {
        self.has_reacted = true;
    }

    /// Takes in a reading. `has_had_time` says whether the program could have dealt with its input by now.
    pub fn relate(&mut self, reading: &Arc<Reading>, has_had_time: bool) -> Relation {
        let is_same = self.is_read_in(reading);
        let own = self.reading.as_deref();
        let is_echo = self.touch == Touch::Submitted && own.is_some_and(|own| own.is_echoed_by(reading));
        if !is_same && !is_echo {
            return if self.is_shown_in(reading) { Relation::Same } else { Relation::Other };
        } else if self.is_spent() {
            // A program that is blocked reading lines has read all that were sent.
            let has_taken_it = self.has_reacted || !reading.tty.takes_keys && reading.tty.is_being_read;
            let has_gone_on = own.is_some_and(|own| {
                !own.is_in_agent && own.below != reading.below && own.size == reading.size
            });
            let is_of_same_call = reading.call.is_some() && self.asked.call == reading.call;
            match (has_gone_on, has_had_time && !reading.tty.has_unread) {
                (true, _) if self.touch == Touch::Submitted => return Relation::Over,
                (_, false) => return Relation::Same,
                // Only an agent's session can say that what it shows again is still that call.
                _ if has_taken_it && !is_of_same_call => return Relation::Other,
                // It may have read its answer, and be busy. An agent would have taken its dialog away.
                _ if self.touch == Touch::Submitted && !reading.is_in_agent => return Relation::Same,
                _ => self.touch = Touch::Nothing,
            }
        }
        if is_same {
            let is_fuller = reading.is_whole && !self.asked.prompt.is_whole
                || reading.call.is_some() && self.asked.call.is_none();
            if is_fuller && !self.is_spent() {
                self.asked = Asked::new(self.asked.prompt.id, reading, self.asked.is_dialog).into();
            }
            self.reading = Some(reading.clone());
        }
        Relation::Same
    }
}

impl Touch {
    /// What some bytes from a keyboard do.
    pub fn of(bytes: &[u8]) -> Self {
        const ENDS: [&[u8]; 4] = [b"\x1b[13u", b"\x1b[27u", b"\x1b[99;5u", b"\x1b[100;5u"];
        let is_paste = bytes.starts_with(b"\x1b[200~");
        let after_paste =
            if is_paste { bytes.rsplit(|&byte| byte == b'~').next().unwrap_or_default() } else { bytes };
        let has_end = after_paste.iter().any(|byte| b"\r\n\x03\x04".contains(byte))
            || bytes == b"\x1b"
            || ENDS.iter().any(|end| after_paste.windows(end.len()).any(|window| window == *end));
        match bytes {
            _ if has_end => Self::Submitted,
            _ if is_paste => Self::Typed,
            [b'\x1b', .., b'u'] => Self::Keyed,
            [b'\x1b', ..] => Self::Nothing,
            _ if bytes.iter().any(|&byte| byte != b' ' && !byte.is_ascii_control()) => Self::Keyed,
            _ => Self::Typed,
        }
    }
}
