use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use medulla_model::task::TaskId;
use medulla_model::transcript::{Block, Course, Found, Kind, MAX_CONTEXT, Pattern, SearchQuery, Seq, styled};
use regex::Regex;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};

use crate::session::{Patience, Session, Target, Unreachable};
use crate::{fleet, json, output};

/// Search every task's transcript
///
/// Covers finished tasks, agents' conversations and every remote too. Each line is printed after
/// its task's name and its seq, or for a message, its role. Exits with 1 if nothing matches, and 2
/// on an error, or if nothing matches and a remote could not be searched.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n count -- seq 100
  medulla wait count
  medulla search -C 2 42")]
pub struct Search {
    /// The text to look for
    text: String,

    /// Search only this task, REMOTE: or link
    task: Option<String>,

    /// Leave the remotes out
    #[arg(long, conflicts_with = "task")]
    local: bool,

    /// Ignore case
    #[arg(short, long)]
    ignore_case: bool,

    /// Take TEXT as a regular expression
    #[arg(short = 'E', long)]
    regex: bool,

    /// Add N lines or messages before and after each match
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=i64::from(MAX_CONTEXT)))]
    context: u16,

    /// Print one JSON object for each part
    #[arg(long)]
    json: bool,
}

impl Search {
    pub async fn execute(self) -> Result<ExitCode> {
        let pattern = Pattern { text: self.text, is_regex: self.regex, ignores_case: self.ignore_case };
        let mut printer = MatchPrinter {
            out: output::stdout(),
            matcher: pattern.compile()?,
            context: self.context.into(),
            is_coloured: io::stdout().is_terminal() && output::wants_colour(),
            as_json: self.json,
            machine: Target::Local,
            last: None,
        };
        let query = SearchQuery { task: None, pattern, from: None, course: Course::All(self.context) };
        let (session, task) = Session::to_tasks(self.task.as_deref(), Patience::Usual).await?;
        let mut others = JoinSet::new();
        for machine in fleet::remotes(self.task.is_none() && !self.local)? {
            let _in_background = fleet::background().enter();
            let scan = Scan::start(Session::open(machine, Patience::Brief), query.clone());
            others.spawn(scan.once_connected());
        }
        let query = SearchQuery { task: task.map(|task| task.id), ..query };
        let mut has_found = printer.print_all(Scan::start(session, query)).await??;
        let mut is_complete = true;
        while let Some(scan) = others.join_next().await.transpose()? {
            let machine = scan.session.target().clone();
            match printer.print_all(scan).await? {
                Ok(has_match) => has_found |= has_match,
                Err(error) => {
                    is_complete = false;
                    fleet::warn(&machine, &Unreachable::reason(&error));
                }
            }
        }
        Ok(ExitCode::from(if has_found {
            0
        } else if is_complete {
            1
        } else {
            2
        }))
    }
}

/// One machine's search, which runs on while earlier pages and other machines' are printed.
struct Scan {
    session: Session,
    pages: mpsc::Receiver<Found>,
    outcome: JoinHandle<Result<()>>,
}

impl Scan {
    fn start(session: Session, query: SearchQuery) -> Self {
        let (sender, pages) = mpsc::channel(2);
        Self { outcome: tokio::spawn(Self::read(session.clone(), query, sender)), session, pages }
    }

    async fn read(session: Session, query: SearchQuery, pages: mpsc::Sender<Found>) -> Result<()> {
        let mut asked = Some(session.call(query.clone()));
        while let Some(page) = asked.take() {
            let found = page.await?;
            if found.next.is_some() {
                asked = Some(session.call_ahead(SearchQuery { from: found.next, ..query.clone() }).await);
            }
            if !found.blocks.is_empty() {
                pages.send(found).await?;
            }
        }
        Ok(())
    }

    /// Or once it has failed. A machine that is slow to reach holds up no other's matches.
    async fn once_connected(self) -> Self {
        self.session.reached().await.ok();
        self
    }
}

struct MatchPrinter<W> {
    out: W,
    matcher: Regex,
    context: usize,
    is_coloured: bool,
    as_json: bool,
    machine: Target,
    /// The last part printed.
    last: Option<(TaskId, Kind, Seq)>,
}

impl<W: Write> MatchPrinter<W> {
    /// Says whether anything was found. The inner error is the search's, and the outer one the output's.
    async fn print_all(&mut self, Scan { session, mut pages, outcome }: Scan) -> Result<Result<bool>> {
        let mut has_found = false;
        // Two links may lead to one machine, and then its parts are printed for each.
        self.last = self.last.map(|(task, _, seq)| (task, Kind::Removed, seq));
        self.machine = session.target().clone();
        while let Some(found) = pages.recv().await {
            for blocks in found.blocks.chunk_by(|a, b| a.task == b.task) {
                let known = found.tasks.iter().find(|known| known.task == blocks[0].task);
                let name = self.machine.qualify(known.map_or("", |known| known.name.as_str()));
                blocks.iter().try_for_each(|block| self.print(block, &name))?;
            }
            self.out.flush()?;
            has_found = true;
        }
        Ok(outcome.await?.map(|()| has_found))
    }

    fn print(&mut self, block: &Block, name: &str) -> io::Result<()> {
        for part in block.parts() {
            let previous =
                self.last.filter(|last| (last.0, last.1) == (block.task, block.kind)).map(|last| last.2);
            if previous >= Some(part.seq) {
                continue;
            }
            let is_apart = self.last.replace((block.task, block.kind, part.seq)).is_some()
                && previous != part.seq.checked_sub(1);
            if self.as_json {
                json::write_line(&mut self.out, &json::part(&self.machine, block, part))?;
                continue;
            } else if is_apart && self.context > 0 {
                writeln!(self.out, "--")?;
            }
            let text = styled::plain(part.text);
            match &block.message {
                None => self.line(name, itoa::Buffer::new().format(part.seq), &text)?,
                Some(message) => self.message(name, message.role.name(), &text)?,
            }
        }
        Ok(())
    }

    /// Of a message, the lines that match and those around them; of one that is only context, its start.
    fn message(&mut self, name: &str, role: &str, text: &str) -> io::Result<()> {
        let lines: Vec<_> = text.lines().collect();
        let mut hits: Vec<_> =
            (0..lines.len()).filter(|&index| self.matcher.is_match(lines[index])).collect();
        hits.extend(hits.is_empty().then_some(0));
        let is_near = |index: usize| {
            let nearest = hits.partition_point(|hit| hit + self.context < index);
            hits.get(nearest).is_some_and(|&hit| hit <= index + self.context)
        };
        let near: Vec<_> = (0..lines.len()).filter(|&index| is_near(index)).collect();
        near.into_iter().try_for_each(|index| self.line(name, role, lines[index]))
    }

    fn line(&mut self, name: &str, place: &str, text: &str) -> io::Result<()> {
        let mark = if self.context == 0 || self.matcher.is_match(text) { ":" } else { "-" };
        if !self.is_coloured {
            return [name, mark, place, mark, text, "\n"]
                .iter()
                .try_for_each(|piece| self.out.write_all(piece.as_bytes()));
        }
        let text = self.matcher.replace_all(text, "\x1b[1;31m$0\x1b[0m");
        writeln!(self.out, "\x1b[35m{name}\x1b[0m{mark}\x1b[32m{place}\x1b[0m{mark}{text}")
    }
}
