//! Writes blocks to standard output.

use std::collections::HashMap;
use std::io::{BufWriter, Result, StdoutLock, Write};

use medulla_model::task::TaskId;
use medulla_model::transcript::{Block, Progress, Seq, styled};

use super::holding::Holding;
use crate::session::Target;
use crate::{json, message, output};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Plain,
    Colour,
    Json,
}

pub struct Options {
    pub machine: Target,
    pub format: Format,
    pub on_terminal: bool,
    /// Each line starts with its task's name.
    pub labelled: bool,
    pub following: bool,
    /// Long tool calls and results are cut short.
    pub folded: bool,
    /// What an agent drew is left out, as its conversation tells it better.
    pub prefers_conversation: bool,
}

pub struct Printer {
    out: BufWriter<StdoutLock<'static>>,
    options: Options,
    tasks: HashMap<TaskId, Progress>,
    /// Present when following as text.
    holding: Option<Holding>,
    /// The task whose line is printed up to where its next part continues it.
    unfinished: Option<TaskId>,
    /// Whether the terminal shows a held line, which must be erased before anything else is printed.
    previewing: bool,
}

impl Printer {
    pub fn new(options: Options) -> Self {
        Self {
            out: output::stdout(),
            tasks: HashMap::new(),
            holding: (options.following && options.format != Format::Json).then(Holding::default),
            options,
            unfinished: None,
            previewing: false,
        }
    }

    pub fn learn(&mut self, tasks: Vec<Progress>) {
        self.tasks.extend(tasks.into_iter().map(|progress| (progress.task, progress)));
    }

    /// Prints blocks that were read together.
    pub fn print(&mut self, blocks: Vec<Block>) -> Result<()> {
        let mut ready = Vec::new();
        if let Some(holding) = &mut self.holding {
            blocks.iter().for_each(|block| holding.outdate(block));
        }
        for block in blocks {
            let progress = self.tasks.get(&block.task);
            let shown = match progress.filter(|_| self.options.prefers_conversation) {
                Some(progress) => progress.without_drawing(block),
                None => vec![block],
            };
            match &mut self.holding {
                Some(holding) => {
                    ready.extend(shown.into_iter().flat_map(|block| holding.admit(block, progress)))
                }
                None => ready.extend(shown),
            }
        }
        ready.iter().try_for_each(|block| self.write(block))
    }

    /// The lines whose settling is news. No more are named than one request can carry.
    pub fn holding(&self) -> Vec<(TaskId, Seq)> {
        self.holding.iter().flat_map(Holding::awaited).take(1000).collect()
    }

    /// Prints the held lines that their programs have left. Call it only with every change taken in.
    pub fn release_settled(&mut self) -> Result<()> {
        let settled = self.holding.as_mut().map(|holding| holding.release(|task| self.tasks.get(&task)));
        settled.iter().flatten().try_for_each(|line| self.write(line))
    }

    /// Flushes before a wait. A terminal also gets to see the line being written, cut to one row.
    pub fn pause(&mut self) -> Result<()> {
        self.erase_preview()?;
        let newest = self.holding.as_ref().and_then(Holding::newest).cloned();
        if let Some(line) = newest.filter(|_| self.options.on_terminal && self.unfinished.is_none()) {
            self.out.write_all(b"\x1b[?7l")?;
            self.write_lines(line.task, line.text.trim_end_matches('\n'))?;
            self.out.write_all(b"\x1b[?7h")?;
            self.previewing = true;
        }
        self.out.flush()
    }

    /// Notes that the terminal has echoed a `^C`, which goes the way of a preview.
    pub fn interrupted(&mut self) {
        self.previewing = self.unfinished.is_none();
    }

    pub fn finish(&mut self) -> Result<()> {
        let held = self.holding.take().map(|mut holding| holding.release(|_| None));
        held.iter().flatten().try_for_each(|line| self.write(line))?;
        self.erase_preview()?;
        self.end_line()?;
        self.out.flush()
    }

    fn write(&mut self, block: &Block) -> Result<()> {
        if self.options.format == Format::Json {
            return block.parts().try_for_each(|part| {
                json::write_line(&mut self.out, &json::part(&self.options.machine, block, part))
            });
        }
        if !block.kind.has_text() {
            return Ok(());
        }
        self.erase_preview()?;
        if let Some((message, part)) = block.message.as_ref().zip(block.parts().next()) {
            self.end_line()?;
            return self.write_lines(block.task, &message::render(message, part, self.options.folded));
        }
        if self.unfinished != Some(block.task) {
            self.end_line()?;
        }
        self.write_lines(block.task, block.running_text())?;
        self.unfinished = block.continues.then_some(block.task);
        Ok(())
    }

    fn write_lines(&mut self, task: TaskId, text: &str) -> Result<()> {
        if !self.options.labelled {
            return self.write_text(text);
        }
        let name = self.tasks.get(&task).map_or_else(|| task.to_string(), |known| known.name.to_string());
        let label = self.options.machine.qualify(name) + " | ";
        for line in text.split_inclusive('\n') {
            if self.unfinished.take().is_none() {
                self.out.write_all(label.as_bytes())?;
            }
            self.write_text(line)?;
        }
        Ok(())
    }

    fn write_text(&mut self, text: &str) -> Result<()> {
        match self.options.format {
            Format::Colour => self.out.write_all(text.as_bytes()),
            _ => styled::plain_pieces(text).try_for_each(|piece| self.out.write_all(piece.as_bytes())),
        }
    }

    fn end_line(&mut self) -> Result<()> {
        self.unfinished.take().map_or(Ok(()), |_| self.out.write_all(b"\n"))
    }

    fn erase_preview(&mut self) -> Result<()> {
        if std::mem::take(&mut self.previewing) { self.out.write_all(b"\r\x1b[K") } else { Ok(()) }
    }
}
