//! The keyboard of one connection's terminal.

use medulla_model::control::Keyboard;

use crate::task::{Attachment, LiveTasks};

/// Its task is let go of when this is dropped.
#[derive(Default)]
pub struct Console(Option<Attachment>);

impl Console {
    pub async fn handle(&mut self, message: Keyboard, live: &LiveTasks) {
        match (message, &self.0) {
            (Keyboard::Attach(task, size), Some(attachment)) if attachment.is_to(task) => {
                attachment.resize(size)
            }
            (Keyboard::Attach(task, size), _) => self.0 = live.find(task).await.map(|task| task.attach(size)),
            (Keyboard::Input { bytes, is_typing }, Some(attachment)) => attachment.send(bytes, is_typing),
            (Keyboard::Input { .. }, None) => {}
        }
    }
}
