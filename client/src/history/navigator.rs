//! Carries out a history's navigations, and makes its pages.

use std::sync::Arc;

use anyhow::Result;
use medulla_model::screen::Row;
use medulla_model::task::TaskId;
use medulla_model::transcript::{Block, Seq, Stream, styled};
use tokio::sync::{mpsc, watch};

use super::search::Finder;
use super::window::Window;
use super::{Navigation, Page, layout};
use crate::session::Session;

/// A part, and one of its rows.
type Position = (Seq, usize);

struct Navigator {
    window: Window,
    size: (usize, usize),
    /// The top row, or `None` while the end is followed.
    top: Option<Position>,
    /// The part on each row in view.
    shown: Vec<Position>,
    search: Option<Finder>,
    /// Where it started, and its other end.
    selection: Option<(Seq, Seq)>,
    page: Page,
}

pub async fn run(
    session: Session,
    task: TaskId,
    size: (usize, usize),
    mut navigations: mpsc::UnboundedReceiver<Navigation>,
    pages: &watch::Sender<Option<Page>>,
) -> Result<()> {
    let window = Window::open(session, task).await?;
    let mut navigator = Navigator {
        window,
        size,
        top: None,
        shown: Vec::new(),
        search: None,
        selection: None,
        page: Page::default(),
    };
    loop {
        navigator.lay_out().await?;
        if navigations.is_empty() {
            pages.send_replace(Some(navigator.page.clone()));
        }
        tokio::select! {
            biased;
            navigation = navigations.recv() => {
                let Some(navigation) = navigation else { return Ok(()) };
                (navigator.page.note, navigator.page.is_past_end) = Default::default();
                navigator.obey(navigation).await?;
            }
            followed = navigator.window.follow() => followed?,
        }
    }
}

impl Navigator {
    /// Turns from the terminal's lines to the conversation or back, unless there is nothing there.
    async fn switch_stream(&mut self) -> Result<()> {
        let (other, name) = match self.window.stream {
            Stream::Output => (Stream::Conversation, "conversation"),
            Stream::Conversation => (Stream::Output, "output"),
        };
        let before = std::mem::replace(&mut self.window.stream, other);
        self.window.load_tail().await?;
        if self.window.parts.is_empty() {
            (self.window.stream, self.page.note) = (before, format!("it has no {name}"));
            self.window.load_tail().await?;
            if let Some((seq, _)) = self.top {
                self.window.load_around(seq).await?;
            }
        } else {
            (self.top, self.page.note) = (None, name.into());
        }
        self.selection = None;
        Ok(())
    }

    async fn obey(&mut self, navigation: Navigation) -> Result<()> {
        let seq_at = |row: usize| self.shown.get(row).or(self.shown.last()).map(|position| position.0);
        match navigation {
            Navigation::Resize(cols, rows) => {
                (self.size, self.top) = ((cols, rows), self.top.map(|(seq, _)| (seq, 0)))
            }
            Navigation::Scroll(lines) if self.selection.is_some() => self.extend_selection(lines).await?,
            Navigation::Scroll(rows) => self.scroll(rows).await?,
            Navigation::Top => self.go_to(0).await?,
            Navigation::Find { text, backwards } => {
                self.search = Some(Finder::new(text, backwards)?);
                self.find(false).await?;
            }
            Navigation::FindAgain { reversed } => self.find(reversed).await?,
            Navigation::SwitchStream => self.switch_stream().await?,
            Navigation::Select(None) if self.selection.is_some() => self.selection = None,
            Navigation::Select(row) => {
                let found = self.search.as_ref().and_then(|search| search.found);
                let found =
                    found.filter(|&seq| row.is_none() && self.shown.iter().any(|shown| shown.0 == seq));
                self.selection = found.or(seq_at(row.unwrap_or(usize::MAX))).map(|seq| (seq, seq));
                self.top = self.shown.first().copied();
            }
            Navigation::SelectTo(row) => {
                self.selection = self.selection.zip(seq_at(row)).map(|((start, _), end)| (start, end))
            }
            Navigation::Copy => {
                let Some((a, b)) = self.selection.take().or(seq_at(0).zip(seq_at(usize::MAX))) else {
                    return Ok(());
                };
                let parts = self.window.parts.range(a.min(b)..=a.max(b)).map(|(_, part)| part);
                let text: String = parts.map(|part| styled::plain(part.running_text())).collect();
                self.page.note = format!("lines copied: {}", text.lines().count());
                self.page.copied = Some((
                    self.page.copied.as_ref().map_or(0, |(count, _)| count + 1),
                    text.trim_end_matches('\n').into(),
                ));
            }
        }
        Ok(())
    }

    async fn scroll(&mut self, rows: isize) -> Result<()> {
        self.page.is_past_end = rows > 0 && self.top.is_none();
        let (Some(&top), count) = (self.shown.first(), rows.unsigned_abs()) else { return Ok(()) };
        if rows < 0 {
            self.window.load_before(top.0, count).await?;
            self.top = self.rows_before(top).take(count).last().map(|(position, _)| position).or(Some(top));
        } else if self.top.is_some() {
            self.window.load_after(top.0, count + self.size.1).await?;
            let ahead: Vec<_> =
                self.rows_from(top).take(count + self.size.1 + 1).map(|(position, _)| position).collect();
            self.top = ahead.get(count).copied().filter(|_| ahead.len() > count + self.size.1);
        }
        Ok(())
    }

    async fn extend_selection(&mut self, lines: isize) -> Result<()> {
        let (Some((start, end)), count) = (self.selection, lines.unsigned_abs()) else { return Ok(()) };
        self.window.load_before(end, count).await?;
        self.window.load_after(end, count).await?;
        let parts = &self.window.parts;
        let reached = if lines < 0 {
            parts.range(..end).rev().take(count).last()
        } else {
            parts.range(end..).take(count + 1).last()
        };
        let end = reached.map_or(end, |(&seq, _)| seq);
        self.selection = Some((start, end));
        if self.shown.iter().all(|shown| shown.0 != end) {
            let above = if lines < 0 { 0 } else { self.size.1 - 1 };
            self.top = self
                .rows_before((end, 0))
                .take(above)
                .last()
                .map(|(position, _)| position)
                .or(Some((end, 0)));
        }
        Ok(())
    }

    /// Shows the part at `seq`, a little below the top.
    async fn go_to(&mut self, seq: Seq) -> Result<()> {
        if !self.window.parts.contains_key(&seq) {
            self.selection = None;
            self.window.load_around(seq).await?;
        }
        self.window.load_before(seq, self.size.1).await?;
        self.top = self
            .rows_before((seq, 0))
            .take(self.size.1 / 3)
            .last()
            .map(|(position, _)| position)
            .or(Some((seq, 0)));
        Ok(())
    }

    /// Goes to the next match.
    async fn find(&mut self, reversed: bool) -> Result<()> {
        let Some(search) = &mut self.search else { return Ok(()) };
        let [first, last] = [self.shown.first(), self.shown.last()].map(|row| row.map_or(0, |row| row.0));
        match search.next(&mut self.window, first..=last, reversed).await? {
            Some(seq) => self.go_to(seq).await?,
            None => self.page.note = search.lack(),
        }
        Ok(())
    }

    async fn lay_out(&mut self) -> Result<()> {
        let height = self.size.1;
        let rows: Vec<_> = match self.top {
            Some(top) => {
                self.window.load_after(top.0, height).await?;
                self.rows_from(top).take(height).collect()
            }
            None => {
                if !self.window.has_tail() {
                    self.window.load_tail().await?;
                }
                self.window.load_before(Seq::MAX, height).await?;
                self.rows_before((Seq::MAX, 0)).take(height).collect::<Vec<_>>().into_iter().rev().collect()
            }
        };
        (self.shown, self.page.rows) = rows.into_iter().unzip();
        self.page.line = self.shown.first().map_or(0, |top| top.0);
        let (top, (a, b)) = (self.page.line, self.selection.unwrap_or((self.page.line, self.page.line)));
        self.window.trim_around(top.min(a).min(b), top.max(a).max(b));
        Ok(())
    }

    fn rows_of(
        &self,
        seq: Seq,
        part: &Block,
    ) -> impl DoubleEndedIterator<Item = (Position, Arc<Row>)> + use<> {
        let is_selected = self.selection.is_some_and(|(a, b)| (a.min(b)..=a.max(b)).contains(&seq));
        let rows = layout::rows(
            part,
            self.size.0.max(1),
            self.search.as_ref().map(|search| &search.matcher),
            is_selected,
        );
        rows.into_iter().enumerate().map(move |(index, row)| ((seq, index), row))
    }

    fn rows_from(&self, start: Position) -> impl Iterator<Item = (Position, Arc<Row>)> {
        let rows = self.window.parts.range(start.0..).flat_map(|(&seq, part)| self.rows_of(seq, part));
        rows.skip_while(move |(position, _)| *position < start)
    }

    /// The rows above `end`, from the nearest.
    fn rows_before(&self, end: Position) -> impl Iterator<Item = (Position, Arc<Row>)> {
        let rows =
            self.window.parts.range(..=end.0).rev().flat_map(|(&seq, part)| self.rows_of(seq, part).rev());
        rows.skip_while(move |(position, _)| *position >= end)
    }
}
