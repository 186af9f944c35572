//! A transcript to scroll through. It is paged from the server by a task of its own, so that no key
//! and no frame waits for a page.

mod layout;
mod navigator;
mod search;
mod window;

use std::sync::Arc;

use medulla_model::screen::Row;
use medulla_model::task::TaskId;
use medulla_model::transcript::Seq;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::session::Session;

pub enum Navigation {
    /// Columns and rows.
    Resize(usize, usize),
    /// By rows; while selecting, moves the selection's end by lines.
    Scroll(isize),
    Top,
    /// Looks for text, going this way first.
    Find {
        text: String,
        backwards: bool,
    },
    /// Looks for the same text again, the same way or the other.
    FindAgain {
        reversed: bool,
    },
    /// Between the output and the conversation.
    SwitchStream,
    /// Starts a selection at a row; without one, starts it where that is likeliest, or drops it.
    Select(Option<usize>),
    SelectTo(usize),
    /// The selection, or else what is in view.
    Copy,
}

/// What there is to show.
#[derive(Clone, Default)]
pub struct Page {
    pub rows: Vec<Arc<Row>>,
    /// The line at the top.
    pub line: Seq,
    /// Whether the user has scrolled down past the end.
    pub is_past_end: bool,
    pub note: String,
    /// Text for the clipboard, with a count that tells one copy from the next.
    pub copied: Option<(u32, Arc<str>)>,
}

pub struct History {
    navigations: mpsc::UnboundedSender<Navigation>,
    pages: watch::Receiver<Option<Page>>,
    _navigator: AbortOnDropHandle<()>,
    size: (usize, usize),
}

impl History {
    /// Opens it at its end, which it follows until it is scrolled.
    pub fn open(session: Session, task: TaskId, size: (usize, usize)) -> Self {
        let ((navigations, inbox), (outbox, pages)) = (mpsc::unbounded_channel(), watch::channel(None));
        let navigator = tokio::spawn(async move {
            if let Err(error) = navigator::run(session, task, size, inbox, &outbox).await {
                outbox.send_modify(|page| page.get_or_insert_default().note = format!("{error:#}"));
            }
        });
        Self { navigations, pages, _navigator: AbortOnDropHandle::new(navigator), size }
    }

    pub fn navigate(&self, navigation: Navigation) {
        self.navigations.send(navigation).ok();
    }

    /// The page for this much room, once there is one.
    pub fn page(&mut self, size: (usize, usize)) -> Option<Page> {
        if std::mem::replace(&mut self.size, size) != size {
            self.navigate(Navigation::Resize(size.0, size.1));
        }
        self.pages.borrow_and_update().clone()
    }

    /// Waits until the history, if there is one, has a new page. Cancel safe.
    pub async fn changed(history: Option<&mut Self>) {
        if let Some(history) = history
            && history.pages.changed().await.is_ok()
        {
            return;
        }
        std::future::pending().await
    }
}
