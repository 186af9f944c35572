//! A poll or a post, as it is carried out on the relay that has its mailbox.

use std::time::Duration;

use futures_util::future::BoxFuture;
use medulla_link::mailbox::messages::{Batch, Cursor, Denial, Letter};
use medulla_model::codec;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::mailbox::{Delivery, Label, Mailbox};
use crate::metrics::Metrics;
use crate::office::Office;
use crate::routing::{Branch, Errand, News, Parcel};

impl Branch for Office {
    fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    fn take_parcel(&self, parcel: Parcel) -> bool {
        self.receive(parcel)
    }

    fn take_news(&self, news: News) {
        match news {
            News::Isolated => self.close_all(),
            News::HostLeft(host) => self.tell_viewers(host),
            News::Bounced { from, to } => self.bounce(from, to),
            News::Claimed(address) => self.give_up(address),
        }
    }

    fn run_errand(&self, label: Label, errand: Errand) -> BoxFuture<'_, Option<Vec<u8>>> {
        Box::pin(async move {
            let (wait, mailbox) = (errand.wait(), self.find(label).transpose()?);
            Some(match errand {
                Errand::Poll { cursor, limit } => {
                    codec::encode(&async { read(self, &*mailbox?, cursor, limit, wait).await }.await)
                }
                Errand::Post(letters) => {
                    codec::encode(&mailbox.and_then(|mailbox| write(self, &mailbox, letters)))
                }
            })
        })
    }
}

/// An errand's answer from another relay, if one has the mailbox.
pub async fn forward<T: DeserializeOwned>(
    office: &Office,
    label: Label,
    errand: Errand,
) -> Result<Option<T>, Denial> {
    let answer = office.routing.forward(label, errand).await;
    office.metrics.forwarded.inc_by(answer.is_some().into());
    answer.and_then(|answer| codec::decode(&answer).ok()).transpose()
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
