//! A poll or a post, as it is carried out on the relay that has its mailbox.

use std::time::Duration;

use medulla_link::mailbox::messages::{Batch, Cursor, Denial, Letter};
use medulla_model::codec;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::time::timeout;

use crate::mailbox::{Delivery, Label, Mailbox};
use crate::office::Office;

/// A forwarded poll is put again this often, so that the death of the mailbox's relay is soon noticed.
const FORWARDED_WAIT: Duration = Duration::from_millis(500);

/// A request, as one relay passes it to another.
#[derive(Serialize, Deserialize)]
pub enum Errand {
    Poll { cursor: Option<Cursor>, limit: usize },
    Post(Vec<Letter>),
}

impl Errand {
    /// How long it may wait for a letter.
    pub fn wait(&self) -> Duration {
        if let Self::Poll { .. } = self { FORWARDED_WAIT } else { Duration::ZERO }
    }

    /// Its encoded answer, if the mailbox is here.
    pub async fn run(self, office: &Office, label: Label) -> Option<Vec<u8>> {
        let (wait, mailbox) = (self.wait(), office.find(label).transpose()?);
        Some(match self {
            Self::Poll { cursor, limit } => {
                codec::encode(&async { read(office, &*mailbox?, cursor, limit, wait).await }.await)
            }
            Self::Post(letters) => {
                codec::encode(&mailbox.and_then(|mailbox| write(office, &mailbox, letters)))
            }
        })
    }

    /// Its answer from another relay, if one has the mailbox.
    pub async fn forward<T: DeserializeOwned>(
        self,
        office: &Office,
        label: Label,
    ) -> Result<Option<T>, Denial> {
        let answer = office.routing.forward(label, self).await;
        office.metrics.forwarded.inc_by(answer.is_some().into());
        answer.and_then(|answer| codec::decode(&answer).ok()).transpose()
    }
}

pub async fn read(
    office: &Office,
    mailbox: &Mailbox,
    cursor: Option<Cursor>,
    limit: usize,
    wait: Duration,
) -> Result<Batch, Denial> {
    let turn = mailbox.take_turn(cursor, Delivery::Poll);
    office.greet(mailbox, cursor);
    if cursor.is_some() {
        timeout(wait, mailbox.filled(turn)).await.unwrap_or(Ok(()))?;
    }
    Ok(mailbox.read(limit, Delivery::Poll))
}

pub fn write(office: &Office, mailbox: &Mailbox, letters: Vec<Letter>) -> Result<(), Denial> {
    letters.into_iter().try_for_each(|letter| office.deliver(mailbox, letter))
}
