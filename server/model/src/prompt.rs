//! What a waiting task asks, and which of its options an answer means.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::codec::named::anything;

/// An option that allows something, and one that refuses.
static ALLOWS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:y|yes|ok|allow|allow once|approve|accept|confirm|proceed)[.!]?(?: \(.*\))?$|^yes, ")
});
static REFUSES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:n|no|reject|deny|decline|don.t (?:allow|trust))[.!]?(?:$|, | \()"));

/// An option that allows this once, for certain. Words after a yes could mean anything, so only known ones count.
static ALLOWS_ONCE: LazyLock<Regex> = LazyLock::new(|| {
    let plain = "y|yes|ok|allow|allow once|approve|accept|confirm|proceed";
    let just_that = "proceed|continue|go ahead|(?:allow|run|do)(?: it| this)?(?: once)?|(?:just )?(?:this )?(?:once|time)\
        |overwrite|delete(?: it)?|I trust this folder|manually approve edits|implement this plan";
    pattern(&format!(
        r"^(?:{plain}|yes, (?:{just_that}))[.!]?(?: \((?:\w|enter|once|default|recommended)\))?$"
    ))
});

/// Words that make an option do more than settle this one asking.
static LASTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:always|never|all|every|again|any ?more|session|remember|future|permanent\w*|forever|from now)\b",
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("it is valid")
}

/// Names one asking: 40 random bits, written as 10 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PromptId(pub u64);

/// Text that is no prompt's id.
#[derive(Debug, thiserror::Error)]
#[error("a prompt's id has 10 hexadecimal digits; `medulla ls --json` gives it as prompt.id")]
pub struct BadPromptId;

impl PromptId {
    /// The id made from the low bits of a random number.
    pub fn from_random(bits: u64) -> Self {
        Self(bits & ((1 << 40) - 1))
    }
}

impl fmt::Display for PromptId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:010x}", self.0)
    }
}

impl FromStr for PromptId {
    type Err = BadPromptId;

    fn from_str(text: &str) -> Result<Self, BadPromptId> {
        let text = text.trim();
        let is_digits = text.len() == 10 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        u64::from_str_radix(text, 16).ok().filter(|_| is_digits).map(Self).ok_or(BadPromptId)
    }
}

/// What sort of answer a prompt takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PromptKind {
    /// Yes or no.
    Permission,
    /// One or more of its options.
    Choice,
    /// Words.
    Text,
    /// Words that are not to be shown.
    Secret,
    /// One of a later release.
    #[serde(untagged, deserialize_with = "anything")]
    Unknown,
}

impl PromptKind {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Permission => "permission",
            Self::Choice => "choice",
            Self::Text => "text",
            Self::Secret => "secret",
            Self::Unknown => "unknown",
        }
    }

    /// The kind of a prompt with these options.
    pub fn of(options: &[PromptOption]) -> Self {
        let has = |sort: &Regex| options.iter().any(|option| sort.is_match(&option.label));
        match options {
            [] => Self::Text,
            _ if has(&ALLOWS) && has(&REFUSES) => Self::Permission,
            _ => Self::Choice,
        }
    }
}

/// One of the answers that a prompt offers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PromptOption {
    /// Its words.
    pub label: String,
    /// What is said of it, beside or below those.
    #[serde(default)]
    pub detail: Option<String>,
}

/// One asking.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    /// It is new when what is asked changes, and when the same is asked again.
    pub id: PromptId,
    /// What sort of answer it takes.
    pub kind: PromptKind,
    /// All that a person needs in order to decide.
    pub text: String,
    /// Whether none of that can be missing.
    pub is_whole: bool,
    /// In the order shown.
    pub options: Vec<PromptOption>,
    /// Whether several may be ticked.
    pub is_multiple: bool,
}

/// Which options someone wants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    /// The one that allows this once.
    Yes,
    /// The one that refuses.
    No,
    /// These, counted from 1.
    Numbers(Vec<usize>),
}

/// Text that is no choice.
#[derive(Debug, thiserror::Error)]
#[error("an answer is yes, no, an option's number, or several such as 1,3; give words with --text")]
pub struct BadChoice;

impl FromStr for Choice {
    type Err = BadChoice;

    fn from_str(text: &str) -> Result<Self, BadChoice> {
        match text.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(Self::Yes),
            "n" | "no" => Ok(Self::No),
            list => {
                let words = list.split([',', ' ']).filter(|word| !word.is_empty());
                let numbers: Vec<_> = words.map(str::parse).collect::<Result<_, _>>().or(Err(BadChoice))?;
                if numbers.is_empty() { Err(BadChoice) } else { Ok(Self::Numbers(numbers)) }
            }
        }
    }
}

/// A choice that a prompt does not offer. It reads on from the task's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotOffered(String);

impl Prompt {
    /// Its options with their numbers, on one line.
    pub fn listed_options(&self) -> String {
        let listed =
            self.options.iter().zip(1..).map(|(option, number)| format!("{number}. {}", option.label));
        listed.collect::<Vec<_>>().join("; ")
    }

    /// The places of the options that a choice means for certain, in order.
    pub fn resolve(&self, choice: &Choice) -> Result<Vec<usize>, NotOffered> {
        let refusal = |why: &str| NotOffered(format!("{why}; it offers {}", self.listed_options()));
        let places_of = |sort: &Regex| -> Vec<usize> {
            let lasts = |option: &PromptOption| {
                [Some(&option.label), option.detail.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(|words| LASTS.is_match(words))
            };
            let fits =
                |option: &PromptOption| sort.is_match(&option.label) && !lasts(option) && !self.is_multiple;
            (0..self.options.len()).filter(|&place| fits(&self.options[place])).collect()
        };
        match choice {
            _ if self.options.is_empty() => Err(NotOffered("offers no options; answer with --text".into())),
            Choice::Yes => match places_of(&ALLOWS_ONCE)[..] {
                [only] => Ok(vec![only]),
                _ => Err(refusal("has no one option that allows this once")),
            },
            Choice::No => {
                let cancel =
                    || self.options.iter().position(|option| option.label.eq_ignore_ascii_case("cancel"));
                let place = places_of(&REFUSES).first().copied().or_else(cancel);
                place.map(|place| vec![place]).ok_or_else(|| refusal("has no option that plainly refuses"))
            }
            Choice::Numbers(numbers) => {
                if let Some(number) = numbers.iter().find(|number| !(1..=self.options.len()).contains(number))
                {
                    return Err(refusal(&format!("has no option {number}")));
                }
                let places: Vec<_> =
                    (0..self.options.len()).filter(|place| numbers.contains(&(place + 1))).collect();
                if places.len() == 1 || self.is_multiple {
                    Ok(places)
                } else {
                    Err(refusal("takes one option"))
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(labels: &str, choice: &str) -> Option<Vec<usize>> {
        let options =
            labels.split('|').map(|label| PromptOption { label: label.into(), detail: None }).collect();
        let (id, kind, text) = (PromptId(1), PromptKind::Choice, String::new());
        let prompt =
            Prompt { id, kind, text, is_whole: true, options, is_multiple: labels.contains("ticks") };
        prompt.resolve(&choice.parse().unwrap()).ok()
    }

    #[test]
    fn yes_and_no_settle_this_asking_alone_or_are_refused() {
        for (labels, yes, no) in [
            ("Yes|Yes, and always allow access|Yes, and switch to auto mode|No", Some(0), Some(3)),
            ("No, exit|Yes, I trust this folder", Some(1), Some(0)),
            (
                "Yes, proceed (y)|Yes, and don't ask again (p)|No, and tell Codex what to do (esc)",
                Some(0),
                Some(2),
            ),
            ("Allow always|Reject|Allow once", Some(2), Some(1)),
            ("Yes, and use auto mode|Yes, manually approve edits|Tell Claude what to change", Some(1), None),
            ("Allow for this session|No, never ask again", None, None),
            ("Yes, for all files|Cancel", None, Some(1)),
            (
                "Yes, don't ask me anymore|Yes (don't ask here)|Allow (persist)|Yes, until I quit|No",
                None,
                Some(4),
            ),
            ("Yes, the red one|Yes, the blue one", None, None),
            ("Yesterday|No-cache build|No database", None, None),
        ] {
            let expected = [yes, no].map(|place| place.map(|place| vec![place]));
            assert_eq!([resolve(labels, " YES"), resolve(labels, "n")], expected, "{labels}");
        }
    }

    #[test]
    fn numbers_must_be_offered() {
        assert_eq!(resolve("a|b|ticks", "3, 1,1"), Some(vec![0, 2]));
        assert_eq!(["0", "4", "1,2"].map(|choice| resolve("a|b|c", choice)), [None, None, None]);
        assert!(["", "maybe", "1,x", "-1"].iter().all(|text| text.parse::<Choice>().is_err()));
    }
}
