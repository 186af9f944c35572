//! An agent's flags, apart from its prompt.
//!
//! No list of flags stays complete, so the word after an unknown one may be its value or may be the prompt. The
//! conversation decides: a word that it has was the prompt. One that it lacks, and that reads like a prompt all the
//! same, is joined to its flag with `=`, so that the worst that it can cause is an error.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Past;
use super::script::{Expansion, Word};

/// Within a prompt, a shorter word could be a flag's value by chance.
const DISTINCTIVE_BYTES: usize = 20;

/// What is known of an agent's command line. Each is a list of words.
pub struct Syntax {
    pub switches: &'static str,
    /// The flags that take one value.
    pub valued: &'static str,
    /// Those that take every word up to the next flag.
    pub lists: &'static str,
    /// Those that choose a session, make a worktree or hold a prompt.
    pub spent: &'static str,
    /// Those of them that hold a prompt.
    pub prompting: &'static str,
    /// The flags and subcommands that make it run once and leave.
    pub batch: &'static str,
}

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

impl Syntax {
    pub(super) fn is_batch(&self, words: &[Word]) -> bool {
        let (leading, flags) = self.split(words);
        let after_switch =
            flags.iter().filter(|flag| has(self.switches, &flag.name)).flat_map(|flag| &flag.following);
        let after_value = flags
            .iter()
            .filter(|flag| has(self.valued, &flag.name))
            .flat_map(|flag| flag.following.iter().skip(usize::from(!flag.has_value)));
        let subcommand = leading.iter().chain(after_switch).chain(after_value).next();
        flags.iter().any(|flag| has(self.batch, &flag.name))
            || subcommand.is_some_and(|word| has(self.batch, &word.text.to_string_lossy()))
    }

    /// Whether the words seem to give it something to do.
    pub(super) fn has_prompt(&self, words: &[Word]) -> bool {
        let (leading, flags) = self.split(words);
        let is_phrase = |word: &Word| word.text.to_string_lossy().contains(' ');
        let gives_prompt = |flag: &Flag| match &flag.name {
            name if has(self.prompting, name) => true,
            name if has(self.switches, name) => !flag.following.is_empty(),
            name if has(self.valued, name) => flag.following.len() > usize::from(!flag.has_value),
            _ => flag.following.last().is_some_and(is_phrase),
        };
        let is_prompt = |word: &Word| {
            word.text != "resume"
                && word.text != "fork"
                && !Path::new(&word.text).is_absolute()
                && word.text != "."
        };
        leading.first().is_some_and(is_prompt)
            || flags.iter().any(gives_prompt)
            || words.iter().rev().skip(1).any(|word| word.text == "--")
    }

    /// The words before the first flag, and each flag with those after it. All after `--` is a prompt.
    fn split(&self, words: &[Word]) -> (Vec<Word>, Vec<Flag>) {
        let (mut leading, mut flags) = (Vec::new(), Vec::<Flag>::new());
        for word in words.iter().take_while(|word| word.text != "--") {
            let text = word.text.to_string_lossy();
            if text.starts_with('-') && !text.starts_with("- ") {
                let name = self.name_in(&text);
                let has_value = name.len() < text.len();
                flags.push(Flag { name: name.into(), word: word.clone(), has_value, following: Vec::new() });
            } else {
                flags.last_mut().map_or(&mut leading, |flag| &mut flag.following).push(word.clone());
            }
        }
        (leading, flags)
    }

    /// A value may follow a long flag after `=`, and a short one at once.
    fn name_in<'a>(&self, word: &'a str) -> &'a str {
        let name = word.split('=').next().unwrap_or(word);
        let takes_value =
            |name: &&str| [self.valued, self.lists, self.spent].iter().any(|list| has(list, name));
        let is_known = has(self.switches, name) || takes_value(&name);
        name.get(..2).filter(|short| !is_known && takes_value(short)).unwrap_or(name)
    }
}

struct Flag {
    name: String,
    word: Word,
    /// Whether that word has its value too.
    has_value: bool,
    following: Vec<Word>,
}

pub struct Arguments {
    flags: Vec<Flag>,
}

impl Arguments {
    /// Keeps the flags that still apply, with their values.
    pub(super) fn parse(syntax: &Syntax, words: &[Word], past: &Past) -> Result<Self> {
        ensure!(
            words.iter().all(|word| word.expansion < Expansion::Many),
            "its script expands to arguments that may hold its first prompt"
        );
        let (mut flags, mut last) = (Vec::new(), Vec::new());
        for mut flag in syntax.split(words).1 {
            let is_in = |list| has(list, &flag.name);
            if is_in(syntax.spent) {
                continue;
            } else if is_in(syntax.switches) || is_in(syntax.valued) || is_in(syntax.lists) && flag.has_value
            {
                flag.following.truncate(usize::from(is_in(syntax.valued) && !flag.has_value));
                flags.push(flag);
            } else if flag.has_value {
                let value = Word::literal(&flag.word.text.to_string_lossy()[flag.name.len() + 1..]);
                flag.following.clear();
                flags.extend(Some(flag).filter(|_| !past.was_told(&[value])));
            } else if is_in(syntax.lists) {
                // Some lists end at a comma rather than at the next flag.
                let first = flag.following.len().min(1);
                let rest = past.without_prompts(flag.following.split_off(first));
                flag.following.extend(rest);
                flags.push(flag);
            } else {
                let count = flag.following.len();
                flag.following = past.without_prompts(flag.following);
                if flag.following.iter().any(|word| past.may_be_prompt(word)) {
                    flags.extend(flag.joined()?);
                } else if flag.following.is_empty() && count > 0 {
                    // If that was its value after all, it must not take the next flag for one.
                    last.push(flag);
                } else {
                    flags.push(flag);
                }
            }
        }
        flags.append(&mut last);
        Ok(Self { flags })
    }

    /// Whether it has any of these flags.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| has(names, &flag.name))
    }

    /// The value of the last of these flags.
    pub fn value(&self, names: &str) -> Option<String> {
        let flag = self.flags.iter().rfind(|flag| has(names, &flag.name))?;
        Some(match flag.has_value {
            true => flag.word.text.to_string_lossy()[flag.name.len()..].trim_start_matches('=').into(),
            false => flag.following.first()?.text.to_string_lossy().into(),
        })
    }

    pub fn remove(&mut self, names: &str) {
        self.flags.retain(|flag| !has(names, &flag.name));
    }

    /// Puts the first of `names` in place of all of them.
    pub fn set(&mut self, names: &str, value: Option<&str>) {
        self.remove(names);
        let name = names.split(' ').next().unwrap_or(names);
        let following = value.into_iter().map(Word::literal).collect();
        self.flags
            .insert(0, Flag { name: name.into(), word: Word::literal(name), has_value: false, following });
    }

    pub(super) fn into_words(self) -> impl Iterator<Item = Word> {
        self.flags.into_iter().flat_map(|flag| [flag.word].into_iter().chain(flag.following))
    }
}

impl Flag {
    /// It once for each of its values, in a form in which none can be taken for a prompt.
    fn joined(self) -> Result<Vec<Self>> {
        ensure!(self.name.starts_with("--"), "what follows {} may be its first prompt", self.name);
        let joined = |value: &Word| Self {
            name: self.name.clone(),
            word: value.joined_to(&self.name),
            has_value: true,
            following: Vec::new(),
        };
        Ok(self.following.iter().map(joined).collect())
    }
}

impl Past {
    /// An agent takes each word for a prompt, or all of them for one.
    fn without_prompts(&self, mut words: Vec<Word>) -> Vec<Word> {
        if let Some(start) = (0..words.len()).find(|&start| self.was_told(&words[start..])) {
            words.truncate(start);
        }
        words.retain(|word| !self.was_told(std::slice::from_ref(word)));
        words
    }

    fn was_told(&self, words: &[Word]) -> bool {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let told: String = words.iter().map(|word| squeezed(&word.text.to_string_lossy())).collect();
        let is_it = |prompt: String| match told.strip_prefix('@') {
            // An agent puts the files that it was given before the prompt, or in it.
            Some(file) => prompt.contains(file),
            None => {
                prompt == told
                    || told.len() >= DISTINCTIVE_BYTES
                        && prompt.starts_with(['<', '@'])
                        && prompt.ends_with(&told)
            }
        };
        !told.is_empty() && self.prompts.iter().map(|prompt| squeezed(prompt)).any(is_it)
    }

    /// An agent expands some prompts, and carries others out without recording them.
    fn may_be_prompt(&self, word: &Word) -> bool {
        let text = word.text.to_string_lossy();
        let is_special = text.contains(char::is_whitespace) || text.starts_with(['/', '@', '!', '$']);
        self.prompts.is_empty()
            || word.expansion > Expansion::None
            || is_special && !self.origin.join(&word.text).exists()
    }
}
