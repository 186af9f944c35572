//! What attached terminals do to tasks.

use std::sync::atomic::Ordering;

use medulla_model::screen::Size;

use super::observer::Question;
use super::{LiveTask, Tasks};
use crate::keeper::protocol::{Directive, ToKeeper};

impl Tasks {
    /// Passes on what an attached terminal sent.
    pub fn type_into(&self, live: &LiveTask, bytes: Vec<u8>, is_typing: bool) {
        if is_typing {
            self.set_draft(live, !bytes.ends_with(b"\r"));
        }
        self.keeper.send(ToKeeper::Task(live.id, Directive::Input(None, bytes)));
        live.tell(Question::Typed);
    }

    pub(super) fn set_draft(&self, live: &LiveTask, has_draft: bool) {
        if live.has_draft.swap(has_draft, Ordering::Relaxed) != has_draft {
            self.keeper.send(ToKeeper::Draft(live.id, has_draft));
        }
    }

    pub fn resize(&self, live: &LiveTask, size: Size) {
        self.keeper.send(ToKeeper::Task(live.id, Directive::Resize(size.into())));
        live.tell(Question::Typed);
    }
}
