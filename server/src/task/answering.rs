//! Answers one prompt, a key at a time. The input queue checks each key against that prompt as it types it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use medulla_model::control::Answer;
use medulla_model::input::{Key, Text};
use medulla_model::prompt::{Choice, Prompt, PromptKind};
use tokio::time::{Instant, sleep, timeout};

use super::handle::Task;
use super::input::submission::{AnswerStep, Precondition, Submission, Untyped, fresh_id};
use crate::state::{Form, Menu, Reading};
use crate::static_regex::static_regex;
use crate::store::Store;

/// A program has this long to draw what a key has done, and is looked at this often meanwhile.
const REACTION: Duration = Duration::from_secs(3);
const PERIOD: Duration = Duration::from_millis(25);

/// For this long after a program has been sent words, it may take Enter for a part of them, or still act on a letter.
const SETTLING: Duration = Duration::from_millis(120);

/// By then a program has taken an answer, or is not going to.
const PATIENCE: Duration = Duration::from_secs(15);

static_regex!(
    /// The options that take words: as they are, after Enter, and after Tab.
    FREE_OPTION,
    &{
    let at_once = r"type something|enter a custom|other \(type|tell \w+ what to change";
        format!("(?i)^(?:{at_once}|(?<enter>type your own)|(?<tab>none of the above))")
    }
);

/// What ends a list whose Enter only ticks.
const FINISHING_LABELS: [&str; 3] = ["Submit", "Next", "Done"];

/// Returns once the program has taken the answer. A failure reads on from the task's name.
pub async fn answer(task: &Task, store: &Store, answer: &Answer) -> Result<()> {
    let _alone = task.answering.lock().await;
    let is_repeat = store.peek(|db| db.answer_to(task.id, answer.prompt))? == Some(answer.id);
    let step = AnswerStep { has_typed: is_repeat, is_repeat, is_decisive: false };
    let mut answering = Answering { task, store, answer, step, has_decided: is_repeat };
    let outcome = answering.run().await;
    // What was asked has gone, so whatever was typed for it was enough.
    let is_over =
        |error: &anyhow::Error| matches!(error.downcast_ref(), Some(Untyped::Stale | Untyped::Ended));
    if outcome.as_ref().is_err_and(|error| !answering.has_decided || !is_over(error)) {
        return outcome;
    }
    let id = answer.prompt;
    let reaction = task.until(move |status| status.standing.prompt_id() != Some(id) || status.is_settled);
    if timeout(PATIENCE, reaction).await.is_ok_and(|status| status.standing.prompt_id() != Some(id)) {
        return Ok(());
    }
    answering.record(None).await?;
    bail!("was sent the answer, and has not taken it")
}

struct Answering<'a> {
    task: &'a Task,
    store: &'a Store,
    answer: &'a Answer,
    step: AnswerStep,
    /// Whether a key has gone in that could be the last.
    has_decided: bool,
}

impl Answering<'_> {
    async fn run(&mut self) -> Result<()> {
        let asked = self.task.status().standing.asked.filter(|asked| asked.prompt.id == self.answer.prompt);
        let prompt = &asked.ok_or(Untyped::Stale)?.prompt;
        let reading = self.look().await?;
        let Answer { choice, text, .. } = self.answer;
        match (choice, text) {
            _ if reading.form == Form::Opaque => {
                bail!("shows nothing that medulla can answer for certain; use `attach -i` or `send --key`")
            }
            (Some(Choice::No), Some(_)) if !reading.is_in_agent => {
                bail!("is not an agent, so it takes no words after a no")
            }
            (Some(Choice::Yes | Choice::Numbers(_)), Some(_)) => {
                bail!("takes words by themselves, or after no")
            }
            (Some(choice), _) => self.choose(prompt, &prompt.resolve(choice)?, reading).await,
            (None, Some(text)) => self.write(prompt, text, reading).await,
            (None, None) => bail!("was given no answer"),
        }
    }

    async fn choose(&mut self, prompt: &Prompt, places: &[usize], mut reading: Arc<Reading>) -> Result<()> {
        match &reading.form {
            Form::Menu(_) if prompt.is_multiple => reading = self.tick(places, reading).await?,
            // Enter on it would wait for words.
            Form::Menu(_) if prompt.options[places[0]].label.ends_with("(Esc to stop)") => {
                return self.decide(places, None, &[Key::ESCAPE], reading).await;
            }
            Form::Menu(_) => reading = self.highlight(places[0], reading).await?,
            Form::Line { replies, .. } => {
                let typed = &replies.get(places[0]).ok_or(Untyped::Stale)?.typed;
                return self.reply(places, typed, reading.clone()).await;
            }
            Form::Opaque => bail!(Untyped::Stale),
        }
        self.decide(places, None, &[Key::ENTER], reading).await
    }

    /// A program that takes keys may act on the first, and then another would go to whatever it asks next.
    async fn reply(&mut self, places: &[usize], typed: &str, mut reading: Arc<Reading>) -> Result<()> {
        let keys: Vec<_> = typed.chars().map(Key::character).chain([Key::ENTER]).collect();
        if !reading.tty.takes_keys {
            return self.decide(places, None, &keys, reading).await;
        }
        self.decide(places, None, &keys[..1], reading.clone()).await?;
        for (index, key) in keys.into_iter().enumerate().skip(1) {
            let before = reading.clone();
            self.until_drawn(&before).await?;
            sleep(SETTLING).await;
            reading = self.look().await?;
            let is_echoed =
                reading.tty.takes_keys && reading.text != before.text && before.is_typed_into(&reading);
            ensure!(is_echoed, Untyped::Stale);
            self.submit(self.answer.id.wrapping_add(index as u64), None, &[key], reading.clone()).await?;
        }
        Ok(())
    }

    async fn write(&mut self, prompt: &Prompt, text: &Text, mut reading: Arc<Reading>) -> Result<()> {
        let takes_pastes = self.task.display.screen().await.modes.bracketed_paste;
        ensure!(
            takes_pastes || !text.as_str().contains('\n'),
            "would take each line for an answer, and all but the first for one to another prompt"
        );
        let mut places = Vec::new();
        match &reading.form {
            Form::Line { .. } if !reading.tty.takes_keys || text.as_str().is_empty() => {
                return self.decide(&[], Some(text), &[Key::ENTER], reading).await;
            }
            Form::Line { replies, .. } if !replies.is_empty() => {
                bail!("takes single keys here; {}", offers(prompt))
            }
            Form::Line { .. } => {}
            Form::Menu(_) => {
                let mut labels = prompt.options.iter().enumerate();
                let free =
                    labels.find_map(|(place, option)| Some((place, FREE_OPTION.captures(&option.label)?)));
                let (place, kind) =
                    free.with_context(|| format!("takes no words here; {}", offers(prompt)))?;
                reading = self.highlight(place, reading).await?;
                places.push(place);
                if let Some(key) =
                    kind.name("enter").map(|_| Key::ENTER).or(kind.name("tab").map(|_| Key::TAB))
                {
                    self.prepare(None, &[key], reading.clone()).await?;
                    self.step.has_typed = true;
                    reading = self.until_drawn(&reading).await?;
                }
            }
            Form::Opaque => bail!(Untyped::Stale),
        }
        self.prepare(Some(text), &[], reading.clone()).await?;
        self.step.has_typed = true;
        // A secret may not show at all.
        if prompt.kind != PromptKind::Secret {
            let is_shown = self.until_drawn(&reading).await?.screen != reading.screen;
            ensure!(is_shown, "has not shown the words that were typed, so they were not submitted");
        }
        sleep(SETTLING).await;
        let reading = self.look().await?;
        self.decide(&places, None, &[Key::ENTER], reading).await
    }

    /// Moves the highlight to an option, one step at a time.
    async fn highlight(&mut self, place: usize, mut reading: Arc<Reading>) -> Result<Arc<Reading>> {
        // Someone else may be moving it too.
        for _ in 0..=2 * menu_of(&reading)?.items.len() {
            let menu = menu_of(&reading)?;
            let at = menu
                .highlighted
                .context("does not show which option is highlighted; use `attach -i` or `send --key`")?;
            let key = match (at.cmp(&place), menu.is_row) {
                (std::cmp::Ordering::Equal, _) => return Ok(reading),
                (std::cmp::Ordering::Less, false) => Key::DOWN,
                (std::cmp::Ordering::Less, true) => Key::RIGHT,
                (std::cmp::Ordering::Greater, false) => Key::UP,
                (std::cmp::Ordering::Greater, true) => Key::LEFT,
            };
            reading = self.press(key, reading).await?;
        }
        bail!("does not let that option be highlighted")
    }

    /// Leaves just these options ticked, and the highlight where Enter submits them.
    async fn tick(&mut self, places: &[usize], mut reading: Arc<Reading>) -> Result<Arc<Reading>> {
        let items = menu_of(&reading)?.items.clone();
        for (place, item) in items.iter().enumerate() {
            let is_wanted = places.contains(&place);
            ensure!(item.is_ticked.is_some() || !is_wanted, "has no box to tick at option {}", place + 1);
            if item.is_ticked == Some(!is_wanted) {
                reading = self.highlight(place, reading).await?;
                reading = self.press(Key::SPACE, reading).await?;
            }
        }
        if let Some(end) = items
            .iter()
            .position(|item| item.is_ticked.is_none() && FINISHING_LABELS.contains(&&*item.option.label))
        {
            reading = self.highlight(end, reading).await?;
        }
        let mut ticks = menu_of(&reading)?.items.iter().enumerate();
        let is_as_wanted =
            ticks.all(|(place, item)| (item.is_ticked == Some(true)) == places.contains(&place));
        ensure!(is_as_wanted, "does not let just those options be ticked");
        Ok(reading)
    }

    /// Presses a key that changes how a menu is set, and gives the menu once it has.
    async fn press(&mut self, key: Key, before: Arc<Reading>) -> Result<Arc<Reading>> {
        self.prepare(None, &[key], before.clone()).await?;
        let has_changed = |after: &Reading| {
            !before.is_set_as(after)
                && before.is_same(after)
                && after.form.menu().is_some_and(|menu| menu.highlighted.is_some())
        };
        let after = self.until(has_changed).await?;
        ensure!(before.is_same(&after), Untyped::Stale);
        ensure!(has_changed(&after), "does not react to the arrow keys or the space bar; use `send --key`");
        Ok(after)
    }

    /// Types something that leads up to the answer.
    async fn prepare(&mut self, text: Option<&Text>, keys: &[Key], shown: Arc<Reading>) -> Result<()> {
        // An earlier server got further than this, so here is the same being asked again.
        ensure!(!self.step.is_repeat, Untyped::Stale);
        self.submit(fresh_id(), text, keys, shown).await
    }

    /// Types what gives the answer. The store knows first, so that no later server takes the prompt for unanswered.
    async fn decide(
        &mut self,
        places: &[usize],
        text: Option<&Text>,
        keys: &[Key],
        shown: Arc<Reading>,
    ) -> Result<()> {
        self.record(Some(places)).await?;
        self.step.is_decisive = true;
        if let Err(error) = self.submit(self.answer.id, text, keys, shown).await {
            if !self.has_decided {
                self.record(None).await?;
            }
            return Err(error);
        }
        (self.has_decided, self.step.has_typed, self.step.is_repeat) = (true, true, true);
        Ok(())
    }

    async fn submit(&self, id: u64, text: Option<&Text>, keys: &[Key], shown: Arc<Reading>) -> Result<()> {
        let precondition = Some(Precondition::Asks { prompt: self.answer.prompt, shown, step: self.step });
        Ok(self.task.submit(Submission { id, text: text.cloned(), keys: keys.into(), precondition }).await?)
    }

    async fn record(&self, places: Option<&[usize]>) -> Result<()> {
        let (Answer { id, task, prompt, .. }, places) = (self.answer.clone(), places.map(Vec::from));
        self.store
            .write(move |db| db.set_answer(task, prompt, places.as_deref().map(|places| (id, places))))
            .await
    }

    async fn until_drawn(&self, before: &Reading) -> Result<Arc<Reading>> {
        self.until(|after| after.screen != before.screen).await
    }

    /// The first reading that is wanted, or else the last in the time that a program has to react.
    async fn until(&self, is_wanted: impl Fn(&Reading) -> bool) -> Result<Arc<Reading>> {
        let deadline = Instant::now() + REACTION;
        loop {
            sleep(PERIOD).await;
            // A program may have nothing on its screen for a moment, as it redraws.
            let reading = self.look().await;
            let has_gone = self.task.status().standing.prompt_id() != Some(self.answer.prompt);
            if reading.as_ref().is_ok_and(|reading| is_wanted(reading)) || Instant::now() >= deadline {
                return reading;
            }
            ensure!(!has_gone, Untyped::Stale);
        }
    }

    async fn look(&self) -> Result<Arc<Reading>> {
        self.task.read_output().await;
        let sight = self.task.look().await.ok_or(Untyped::Ended)?;
        sight.verdict.reading.clone().ok_or(anyhow!(Untyped::Stale))
    }
}

fn menu_of(reading: &Reading) -> Result<&Menu> {
    Ok(reading.form.menu().ok_or(Untyped::Stale)?)
}

fn offers(prompt: &Prompt) -> String {
    format!("it offers {}", prompt.listed_options())
}
