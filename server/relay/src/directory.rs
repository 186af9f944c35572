//! The mailboxes that are on this relay, by address and by host.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use medulla_link::Address;

use crate::mailbox::Mailbox;

#[derive(Default)]
pub struct Directory {
    mailboxes: HashMap<Address, Arc<Mailbox>>,
    viewers_of: HashMap<Address, HashSet<Address>>,
}

impl Directory {
    pub fn get(&self, address: Address) -> Option<Arc<Mailbox>> {
        self.mailboxes.get(&address).cloned()
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = &Arc<Mailbox>> {
        self.mailboxes.values()
    }

    pub fn viewers_of(&self, host: Address) -> impl Iterator<Item = &Arc<Mailbox>> {
        self.viewers_of.get(&host).into_iter().flatten().map(|viewer| &self.mailboxes[viewer])
    }

    pub fn insert(&mut self, mailbox: Arc<Mailbox>) {
        let label = mailbox.label;
        self.mailboxes.insert(label.address, mailbox);
        if let Some(host) = label.host {
            self.viewers_of.entry(host).or_default().insert(label.address);
        }
    }

    /// Takes a mailbox out and closes it.
    pub fn remove(&mut self, address: Address) {
        let Some(mailbox) = self.mailboxes.remove(&address) else { return };
        mailbox.close();
        if let Some(host) = mailbox.label.host
            && let Some(viewers) = self.viewers_of.get_mut(&host)
            && viewers.remove(&address)
            && viewers.is_empty()
        {
            self.viewers_of.remove(&host);
        }
    }
}
