//! Finds the parts of a block that match a pattern, in steps that are short whatever the pattern.
//!
//! One call to the regex library cannot be interrupted, and at worst takes time in proportion to the
//! text's length times the pattern's width. So a wide pattern gets less text at a time, and a line that is
//! too long even alone goes through the library's automaton byte by byte.

use std::sync::Arc;

use anyhow::{Result, ensure};
use medulla_model::transcript::{Block, Pattern, Seq, styled};
use memchr::{memchr_iter, memrchr};
use regex::Regex;
use regex_automata::Input;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::syntax;
use regex_syntax::hir::{Hir, HirKind};

use crate::store::Pace;

/// The most bytes times width in one step.
const STEP_COST: usize = 8 << 20;

/// So many steps' worth is done at once where the automaton cannot be used. More is refused.
const MAX_STEPS_AT_ONCE: usize = 32;

const AUTOMATON_BYTES_PER_STEP: usize = 256;

#[derive(Clone)]
pub struct Matcher {
    regex: Regex,
    syntax: Arc<Hir>,
    /// How many bytes the regex may be given in one step.
    reach: usize,
    /// Whether it may match a line, and yet not a text of several lines that has that one.
    is_anchored_to_text: bool,
    /// Built for the first line that is out of reach.
    automaton: Option<DFA>,
}

impl Matcher {
    pub fn new(pattern: &Pattern) -> Result<Self> {
        let regex = pattern.compile()?;
        let flags = syntax::Config::new().multi_line(true).case_insensitive(pattern.ignores_case);
        let syntax = syntax::parse_with(regex.as_str(), &flags)?;
        Ok(Self {
            regex,
            reach: STEP_COST / width(&syntax).max(1),
            is_anchored_to_text: syntax.properties().look_set().contains_anchor_haystack(),
            syntax: syntax.into(),
            automaton: None,
        })
    }

    /// The seqs of the parts that match.
    pub async fn hits(&mut self, block: &Block, pace: &mut Pace) -> Result<Vec<Seq>> {
        if self.is_anchored_to_text || block.message.is_some() {
            self.try_each_part(block, pace).await
        } else {
            self.skip_to_hits(block, pace).await
        }
    }

    async fn try_each_part(&mut self, block: &Block, pace: &mut Pace) -> Result<Vec<Seq>> {
        let mut hits = Vec::new();
        for part in block.parts() {
            if self.is_match(&styled::plain(part.text), pace).await? {
                hits.push(part.seq);
            }
        }
        Ok(hits)
    }

    /// Tries many lines at once, which is far quicker where few match.
    async fn skip_to_hits(&mut self, block: &Block, pace: &mut Pace) -> Result<Vec<Seq>> {
        let text = styled::plain(&block.text);
        let (mut rest, mut seq) = (&*text, block.seq);
        let mut hits = Vec::new();
        let mut may_skip = true;
        while !rest.is_empty() {
            let lines = if may_skip { lines_within(rest, self.reach) } else { "" };
            let mut is_hit = false;
            if !lines.is_empty() {
                pace.step().await;
                let found = self.regex.find(lines).filter(|found| found.start() < lines.len());
                let passed = found.map_or(lines, |found| lines_within(lines, found.start()));
                seq += memchr_iter(b'\n', passed.as_bytes()).count() as u64;
                rest = &rest[passed.len()..];
                let Some(found) = found else { continue };
                is_hit = !found.as_str().contains('\n');
                // If it runs over lines, so might every later match. Each line is tried alone from here.
                may_skip = is_hit;
            }
            let (line, later) = rest.split_once('\n').unwrap_or((rest, ""));
            if is_hit || self.is_match(line, pace).await? {
                hits.push(seq);
            }
            rest = later;
            seq += 1;
        }
        Ok(hits)
    }

    async fn is_match(&mut self, text: &str, pace: &mut Pace) -> Result<bool> {
        pace.step().await;
        if text.len() > self.reach {
            if let Some(is_match) = self.walk(text, pace).await? {
                return Ok(is_match);
            }
            ensure!(
                text.len() <= self.reach * MAX_STEPS_AT_ONCE,
                r"the expression is too costly for a line of {} bytes; write (?-u:\b) for \b, or simplify it",
                text.len()
            );
        }
        Ok(self.regex.is_match(text))
    }

    /// Whether the automaton finds a match. It cannot tell word boundaries in text that is not ASCII.
    async fn walk(&mut self, text: &str, pace: &mut Pace) -> Result<Option<bool>> {
        let automaton = match &mut self.automaton {
            Some(built) => built,
            unbuilt => unbuilt.insert(automaton_of(&self.syntax)?),
        };
        let mut cache = automaton.create_cache();
        let mut state = automaton.start_state_forward(&mut cache, &Input::new(text))?;
        for bytes in text.as_bytes().chunks(AUTOMATON_BYTES_PER_STEP) {
            for &byte in bytes {
                state = automaton.next_state(&mut cache, state, byte)?;
                if state.is_quit() {
                    return Ok(None);
                } else if state.is_match() {
                    return Ok(Some(true));
                }
            }
            pace.step().await;
        }
        Ok(Some(automaton.next_eoi_state(&mut cache, state)?.is_match()))
    }
}

fn automaton_of(syntax: &Hir) -> Result<DFA> {
    let without_groups = thompson::Config::new().which_captures(WhichCaptures::None);
    let states = thompson::Compiler::new().configure(without_groups).build_from_hir(syntax)?;
    let config = DFA::config().unicode_word_boundary(true).skip_cache_capacity_check(true);
    Ok(DFA::builder().configure(config).build_from_nfa(states)?)
}

/// At how many places in the pattern a match can be at once, with its repetitions written out.
fn width(syntax: &Hir) -> usize {
    match syntax.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(group) => width(&group.sub),
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min).max(1);
            width(&repetition.sub).saturating_mul(copies as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(width).fold(0, usize::saturating_add)
        }
    }
}

/// The whole lines in the first `bytes` of `text`.
fn lines_within(text: &str, bytes: usize) -> &str {
    let start = &text.as_bytes()[..bytes.min(text.len())];
    memrchr(b'\n', start).map_or("", |end| &text[..=end])
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Poll, Waker};

    use medulla_model::task::TaskId;
    use medulla_model::time::Timestamp;
    use medulla_model::transcript::{Kind, Part};
    use proptest::prelude::*;

    use super::*;

    fn block_of(lines: &[String]) -> Block {
        let at = Timestamp(0);
        let part =
            |text| Part { id: 1, seq: 5, rev: 1, created_at: at, updated_at: at, text, continues: false };
        let mut block = Block::new(TaskId(1), Kind::Output, part(&lines[0]));
        lines[1..].iter().for_each(|line| block.push(part(line)));
        block
    }

    fn matcher_of(text: &str) -> Matcher {
        Matcher::new(&Pattern { text: text.into(), is_regex: true, ignores_case: false }).unwrap()
    }

    /// The hits, and how often finding them paused.
    fn run(matcher: &mut Matcher, block: &Block) -> (Result<Vec<Seq>>, usize) {
        let mut pace = Pace::start();
        let mut work = pin!(matcher.hits(block, &mut pace));
        let mut pauses = 0;
        loop {
            match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(hits) => return (hits, pauses),
                Poll::Pending => pauses += 1,
            }
        }
    }

    proptest! {
        #[test]
        fn every_way_finds_what_trying_each_line_does(
            lines in prop::collection::vec("(a|b|é| |\x1b\\[1m){0,4}", 1..8),
            text in r"(a|b|é|\^|\$|\\s|\\b|\\A|\\z|\[\^a\]|a\*|\\s\*|\\W\+|\|){0,3}",
            reach in prop_oneof![1..12usize, Just(STEP_COST)],
        ) {
            let block = block_of(&lines);
            let mut matcher = Matcher { reach, ..matcher_of(&text) };
            let matching = block.parts().filter(|part| matcher.regex.is_match(&styled::plain(part.text)));
            let expected: Vec<_> = matching.map(|part| part.seq).collect();
            prop_assert_eq!(run(&mut matcher, &block).0.unwrap(), expected);
        }
    }

    #[test]
    fn a_wide_pattern_pauses_inside_one_line() {
        let block = block_of(&["word ".repeat(400) + "!"]);
        let (hits, pauses) = run(&mut matcher_of("(?:[a-z].{0,100}){60}!"), &block);
        assert_eq!(hits.unwrap(), [5]);
        assert!(pauses > 1, "{pauses}");
    }

    #[test]
    fn what_could_not_pause_for_long_is_refused() {
        let block = block_of(&["é".repeat(30_000)]);
        let (hits, _) = run(&mut matcher_of(r"\b(?:[a-z].{0,100}){60}!"), &block);
        assert!(hits.unwrap_err().to_string().contains("too costly"));
    }
}
