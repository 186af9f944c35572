//! Answers one prompt, a key at a time. The input queue checks each key against that prompt as it types it.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use medulla_model::control::Answer;
use medulla_model::input::{Key, Text};
use medulla_model::prompt::{Choice, Prompt, PromptKind};
use medulla_os::Tty;
use tokio::time::{Instant, sleep, timeout};

use super::handle::Task;
use super::input::submission::{Precondition, Progress, Submission, Untyped, fresh_id};
use crate::state::{Form, Menu, Reading};
use crate::static_regex::static_regex;
use crate::store::Store;

/// A program has this long to draw what a key has done, and is looked at this often meanwhile.
const REACTION: Duration = Duration::from_secs(3);
const PERIOD: Duration = Duration::from_millis(25);

/// For this long after a program has been sent words, it may take Enter for a part of them, or still act on a letter.
const SETTLING: Duration = Duration::from_millis(120);

/// By then a program has taken an answer, or is not going to.
const PATIENCE: Duration = Duration::from_secs(10);

/// A program that is waiting for an answer has read it by then.
const READING: Duration = Duration::from_millis(500);

static_regex!(
    /// The options that take words: as they are, after Enter, and after Tab.
    FREE_OPTION,
    &{
    let at_once = r"type something|enter a custom|other \(type|tell \w+ what to change";
        format!("(?i)^(?:{at_once}|(?<enter>type your own)|(?<tab>none of the above))")
    }
);

const CLEAR_LINE: Key = Key::character('\x15');

/// Someone else may be moving the highlight too.
const MAX_STEPS: usize = 200;

/// Returns once the program has taken the answer. A failure reads on from the task's name.
pub async fn answer(task: &Task, store: &Store, answer: &Answer) -> Result<()> {
    let _alone = task.answering.lock().await;
    let is_repeat = store.peek(|db| db.answer_to(task.id, answer.prompt))? == Some(answer.id);
    let mut answering = Answering {
        task,
        store,
        answer,
        skipped: 0,
        progress: if is_repeat { Progress::Decided } else { Progress::Nothing },
    };
    if let Err(error) = answering.run().await {
        match (error.downcast_ref(), answering.progress) {
            // What was asked has gone, so whatever was typed for it was enough.
            (Some(Untyped::Stale | Untyped::Ended), Progress::Decided) => {}
            (Some(Untyped::Stale | Untyped::Ended), Progress::Typed) => {
                bail!("went on when only a part of the answer had been typed")
            }
            _ => return Err(error),
        }
    }
    answering.see_it_read().await?;
    let id = answer.prompt;
    let reaction = task.until(move |status| status.standing.prompt_id() != Some(id));
    timeout(PATIENCE, reaction)
        .await
        .map(drop)
        .or(Err(anyhow!("was sent the answer, and has not reacted to it")))
}

struct Answering<'a> {
    task: &'a Task,
    store: &'a Store,
    answer: &'a Answer,
    /// How many options come before the first that the prompt lists.
    skipped: usize,
    progress: Progress,
}

impl Answering<'_> {
    async fn run(&mut self) -> Result<()> {
        let asked = self.task.status().standing.asked.filter(|asked| asked.prompt.id == self.answer.prompt);
        let asked = asked.ok_or(Untyped::Stale)?;
        let prompt = &asked.prompt;
        self.skipped = asked.skipped;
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
            Form::Menu(menu) if prompt.is_multiple => {
                let key = if menu.is_ticked_by_enter { Key::TAB } else { Key::ENTER };
                reading = self.tick(prompt, places, reading).await?;
                return self.decide(places, None, &[key], reading).await;
            }
            // Enter on it would wait for words.
            Form::Menu(_) if prompt.options[places[0]].label.ends_with("(Esc to stop)") => {
                return self.decide(places, None, &[Key::ESCAPE], reading).await;
            }
            Form::Menu(_) => reading = self.highlight(prompt, places[0], reading).await?,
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
        for (index, (last, key)) in (1..).zip(typed.chars().zip(&keys[1..])) {
            let before = reading;
            self.until_drawn(&before).await?;
            sleep(SETTLING).await;
            reading = self.look().await?;
            ensure!(reading.tty.takes_keys && before.shows_key(last, &reading), Untyped::Stale);
            self.submit(self.answer.id.wrapping_add(index), None, &[*key], reading.clone(), true).await?;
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
            Form::Line { is_field: true, .. } => self.prepare(None, &[CLEAR_LINE], reading.clone()).await?,
            Form::Line { .. } => {}
            Form::Menu(_) => {
                let mut labels = prompt.options.iter().enumerate();
                let free =
                    labels.find_map(|(place, option)| Some((place, FREE_OPTION.captures(&option.label)?)));
                let (place, kind) =
                    free.with_context(|| format!("takes no words here; {}", offers(prompt)))?;
                reading = self.highlight(prompt, place, reading).await?;
                places.push(place);
                if let Some(key) =
                    kind.name("enter").map(|_| Key::ENTER).or(kind.name("tab").map(|_| Key::TAB))
                {
                    self.prepare(None, &[key], reading.clone()).await?;
                    self.progress = Progress::Typed;
                    reading = self.until_drawn(&reading).await?;
                }
            }
            Form::Opaque => bail!(Untyped::Stale),
        }
        // A program that takes single keys may take the first for all of its answer.
        let words = text.as_str();
        let (first, rest) =
            words.split_at(if takes_pastes { words.len() } else { words.ceil_char_boundary(1) });
        for part in [first, rest].into_iter().filter(|part| !part.is_empty()) {
            let is_all = part.len() == words.len() && !takes_pastes;
            self.prepare(Some(&part.to_owned().try_into()?), &[], reading.clone()).await?;
            self.progress = Progress::Typed;
            reading = match self.until_shown(prompt, &reading).await {
                Err(error)
                    if is_all && matches!(error.downcast_ref(), Some(Untyped::Stale | Untyped::Ended)) =>
                {
                    self.progress = Progress::Decided;
                    return self.record(Some(&places)).await;
                }
                shown => shown?,
            };
        }
        self.decide(&places, None, &[Key::ENTER], reading).await
    }

    /// The prompt, once it has settled with what has just been typed.
    async fn until_shown(&self, prompt: &Prompt, before: &Reading) -> Result<Arc<Reading>> {
        // A secret may not show at all.
        if prompt.kind != PromptKind::Secret {
            let is_shown = self.until_drawn(before).await?.screen != before.screen;
            ensure!(is_shown, "has not shown the words that were typed, so they were not submitted");
        }
        sleep(SETTLING).await;
        let after = self.look().await?;
        ensure!(before.is_typed_into(&after) && after.tty.takes_keys, Untyped::Stale);
        Ok(after)
    }

    /// Takes back an answer that nothing reads, which would otherwise go to whatever is asked next.
    async fn see_it_read(&self) -> Result<()> {
        let deadline = Instant::now() + READING;
        loop {
            sleep(PERIOD).await;
            let terminal = self.task.look().await.and_then(|sight| sight.terminal.clone());
            let Some((device, _)) = terminal.filter(|(_, tty)| tty.has_unread && !tty.takes_keys) else {
                return Ok(());
            };
            if Instant::now() >= deadline {
                Tty::discard_unread(&device)
                    .context("has not read the answer, which cannot be taken back")?;
                self.record(None).await?;
                bail!("has not read the answer, so that was taken back");
            }
        }
    }

    /// Moves the highlight to one of the prompt's options.
    async fn highlight(
        &mut self,
        prompt: &Prompt,
        option: usize,
        reading: Arc<Reading>,
    ) -> Result<Arc<Reading>> {
        let place = self.skipped + option;
        let reading = self.walk(reading, |_| place).await?;
        let menu = menu_of(&reading)?;
        let is_as_listed =
            menu.item(place).is_some_and(|item| item.option.label == prompt.options[option].label);
        ensure!(is_as_listed || !menu.is_scrolled, Untyped::Stale);
        Ok(reading)
    }

    /// Moves the highlight one step at a time. Where to may depend on what has scrolled into view.
    async fn walk(
        &mut self,
        mut reading: Arc<Reading>,
        goal: impl Fn(&Menu) -> usize,
    ) -> Result<Arc<Reading>> {
        for _ in 0..MAX_STEPS {
            let menu = menu_of(&reading)?;
            let at = menu
                .place()
                .context("does not show which option is highlighted; use `attach -i` or `send --key`")?;
            let key = match (at.cmp(&goal(menu)), menu.is_row) {
                (Ordering::Equal, _) => return Ok(reading),
                (Ordering::Less, false) => Key::DOWN,
                (Ordering::Less, true) => Key::RIGHT,
                (Ordering::Greater, false) => Key::UP,
                (Ordering::Greater, true) => Key::LEFT,
            };
            reading = self.press(key, reading).await?;
        }
        bail!("does not let that option be highlighted")
    }

    /// Leaves just these options ticked, and the highlight where they can be submitted.
    async fn tick(
        &mut self,
        prompt: &Prompt,
        options: &[usize],
        mut reading: Arc<Reading>,
    ) -> Result<Arc<Reading>> {
        let key = if menu_of(&reading)?.is_ticked_by_enter { Key::ENTER } else { Key::SPACE };
        // Ticking one may clear another, as among radio buttons.
        let others = (0..prompt.options.len()).filter(|option| !options.contains(option));
        for option in options.iter().copied().chain(others) {
            let (place, is_wanted) = (self.skipped + option, options.contains(&option));
            if menu_of(&reading)?.item(place).is_none() {
                reading = self.highlight(prompt, option, reading).await?;
            }
            let is_ticked = menu_of(&reading)?.item(place).and_then(|item| item.is_ticked);
            ensure!(is_ticked.is_some() || !is_wanted, "has no box to tick at option {}", option + 1);
            if is_ticked == Some(!is_wanted) && !is_sum(&prompt.options[option].label, is_wanted) {
                reading = self.highlight(prompt, option, reading).await?;
                reading = self.press(key, reading).await?;
            }
        }
        let menu = menu_of(&reading)?;
        if menu.finish().is_some() || menu.is_scrolled && reading.is_in_agent {
            reading = self.walk(reading, |menu| menu.finish().unwrap_or(usize::MAX)).await?;
        }
        let menu = menu_of(&reading)?;
        let is_as_wanted = (menu.skipped..).zip(&menu.items).all(|(place, item)| {
            let is_wanted = options.iter().any(|option| self.skipped + option == place);
            (item.is_ticked == Some(true)) == is_wanted || is_sum(&item.option.label, is_wanted)
        });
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
        ensure!(self.progress < Progress::Decided, Untyped::Stale);
        self.submit(fresh_id(), text, keys, shown, false).await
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
        let outcome = self.submit(self.answer.id, text, keys, shown, true).await;
        match outcome {
            Ok(()) => self.progress = Progress::Decided,
            Err(_) if self.progress < Progress::Decided => self.record(None).await?,
            Err(_) => {}
        }
        outcome
    }

    async fn submit(
        &self,
        id: u64,
        text: Option<&Text>,
        keys: &[Key],
        shown: Arc<Reading>,
        is_decisive: bool,
    ) -> Result<()> {
        let (prompt, progress) = (self.answer.prompt, self.progress);
        let precondition = Some(Precondition::Asks { prompt, shown, progress, is_decisive });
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

/// Whether an option is one that ticks itself once all the others are, and was not asked for.
fn is_sum(label: &str, is_wanted: bool) -> bool {
    label == "All of the above" && !is_wanted
}

fn offers(prompt: &Prompt) -> String {
    format!("it offers {}", prompt.listed_options())
}
