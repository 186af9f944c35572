//! Feeds a relay damaged copies of what its clients and the other relays send.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, LazyLock};

use futures_util::FutureExt;
use medulla_damage::{Damage, damage};
use medulla_link::MailboxKey;
use medulla_link::mailbox::messages::{Cursor, Envelope, Letter, MAX_BATCH, Open, Owner, Poll, Post, Side};
use medulla_model::codec::{decode, encode};
use proptest::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::gate::Gate;
use crate::mailbox::{Delivery, Mailbox};
use crate::office::Office;
use crate::routing::Parcel;
use crate::routing::{Branch, Errand};
use crate::{Alone, poll};

const CLIENT: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const TOKEN: &str = "token";

/// Only for its timers. A request that would wait is dropped.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

/// A mailbox's owner, with one letter waiting for it.
struct Tenant {
    owner: Owner,
    mailbox: Arc<Mailbox>,
}

impl Tenant {
    /// Keys of different numbers differ in every byte, so no damage turns one into another.
    fn new(office: &Office, number: u8, role: Side) -> Self {
        let owner = Owner { key: decode::<MailboxKey>(&[number; 32]).unwrap(), role };
        Self { mailbox: office.open(office.gate.admit(&owner).unwrap(), None, CLIENT).unwrap(), owner }
    }

    fn letter(&self, payload: &str) -> Letter {
        Letter { to: Some(self.mailbox.label.address), payload: payload.into() }
    }

    fn cursor(&self) -> Option<Cursor> {
        Some(self.mailbox.read(0, Delivery::Poll).after)
    }

    fn waiting(&self) -> Vec<Envelope> {
        self.mailbox.read(MAX_BATCH, Delivery::Poll).envelopes
    }
}

/// A relay with two shares. Only the first one's host and viewer send anything damaged.
struct Scene {
    office: Arc<Office>,
    host: Tenant,
    viewer: Tenant,
    other_host: Tenant,
    other_viewer: Tenant,
}

const PRIVATE: &str = "for the other share";

impl Scene {
    fn new() -> Self {
        let office = Office::new(Gate::new(Some(TOKEN), 9), Box::new(Alone), CancellationToken::new());
        let share = |number, payload| {
            let host = Tenant::new(&office, number, Side::Host { token: Some(TOKEN.into()) });
            let viewer = Tenant::new(&office, number + 1, Side::Viewer(host.mailbox.label.address));
            office.deliver(&host.mailbox, viewer.letter(payload)).unwrap();
            office.deliver(&viewer.mailbox, host.letter(payload)).unwrap();
            (host, viewer)
        };
        let (host, viewer) = share(1, "for this share");
        let (other_host, other_viewer) = share(3, PRIVATE);
        Self { office: office.into(), host, viewer, other_host, other_viewer }
    }

    fn sender(&self, is_host: bool) -> &Tenant {
        if is_host { &self.host } else { &self.viewer }
    }

    /// Letters to everyone, of which only one may arrive.
    fn letters(&self) -> Vec<Letter> {
        [&self.host, &self.viewer, &self.other_host, &self.other_viewer].map(|to| to.letter("new")).into()
    }

    /// The other share has neither gained nor lost anything, and no memory stays behind a mailbox.
    fn check(self) {
        for tenant in [&self.other_host, &self.other_viewer] {
            let payloads: Vec<_> = tenant.waiting().into_iter().map(|envelope| envelope.payload).collect();
            assert_eq!(payloads, [PRIVATE.as_bytes()]);
            assert!(!tenant.mailbox.closed().is_cancelled());
        }
        let office = self.office.clone();
        drop(self);
        office.close_all();
        assert_eq!(office.waiting_bytes(), 0);
    }
}

fn damaged<T: Serialize + DeserializeOwned>(message: &T, damage: &Damage) -> Option<T> {
    decode(&damage.to(encode(message))).ok()
}

fn has_token(owner: &Owner) -> bool {
    matches!(&owner.role, Side::Host { token: Some(token) } if token == TOKEN)
}

proptest! {
    #![proptest_config(medulla_damage::config())]

    #[test]
    fn a_damaged_opening_makes_no_host_without_the_token(is_host: bool, damage in damage()) {
        let scene = Scene::new();
        let (office, sender) = (&scene.office, scene.sender(is_host));
        let open = Open { owner: sender.owner.clone(), cursor: sender.cursor() };
        if let Some(Open { owner, cursor }) = damaged(&open, &damage)
            && let Ok(mailbox) = office.gate.admit(&owner).and_then(|label| office.open(label, cursor, CLIENT))
        {
            mailbox.take_turn(cursor, Delivery::Push);
            office.greet(&mailbox, cursor);
            prop_assert_eq!(mailbox.label.address, owner.key.address());
            prop_assert_eq!(mailbox.label.host.is_none(), has_token(&owner));
        }
        scene.check();
    }

    #[test]
    fn a_damaged_poll_reads_only_its_own_mailbox(is_host: bool, damage in damage()) {
        let (scene, _timers) = (Scene::new(), RUNTIME.enter());
        let sender = scene.sender(is_host);
        let request = Poll { owner: sender.owner.clone(), cursor: sender.cursor(), limit: 2 };
        if let Some(request) = damaged(&request, &damage) {
            let (limit, has_key) = (request.limit, request.owner.key.address() == sender.mailbox.label.address);
            if let Some(Ok(batch)) = poll::poll(scene.office.clone(), CLIENT, request).now_or_never() {
                prop_assert!(batch.envelopes.len() <= limit as usize);
                for Envelope { payload, .. } in batch.envelopes {
                    prop_assert!(payload.is_empty() || has_key && payload != PRIVATE.as_bytes());
                }
            }
        }
        scene.check();
    }

    #[test]
    fn a_damaged_post_stays_within_its_share(is_host: bool, damage in damage()) {
        let scene = Scene::new();
        let post = Post { owner: scene.sender(is_host).owner.clone(), letters: scene.letters() };
        if let Some(post) = damaged(&post, &damage) {
            prop_assert!(poll::post(scene.office.clone(), CLIENT, post).now_or_never().is_some());
        }
        scene.check();
    }

    #[test]
    fn a_damaged_letter_stays_within_its_share(is_host: bool, to in 0..4usize, damage in damage()) {
        let scene = Scene::new();
        if let Some(letter) = damaged(&scene.letters()[to], &damage) {
            prop_assert_eq!(scene.office.deliver(&scene.sender(is_host).mailbox, letter), Ok(()));
        }
        scene.check();
    }

    #[test]
    fn a_damaged_parcel_reaches_a_viewer_only_from_its_host(damage in damage()) {
        let scene = Scene::new();
        let (from, to) = (scene.host.mailbox.label, scene.viewer.mailbox.label.address);
        if let Some(parcel) = damaged(&Parcel { from, to, payload: "new".into() }, &damage) {
            let is_true = parcel.from == from && parcel.to == to;
            prop_assert_eq!(scene.office.receive(parcel), is_true);
            prop_assert_eq!(scene.viewer.waiting().len(), 1 + usize::from(is_true));
        }
        scene.check();
    }

    #[test]
    fn a_damaged_errand_stays_within_its_share(is_host: bool, is_poll: bool, damage in damage()) {
        let (scene, _timers) = (Scene::new(), RUNTIME.enter());
        let sender = scene.sender(is_host);
        let errand = match is_poll {
            true => Errand::Poll { cursor: sender.cursor(), limit: 2 },
            false => Errand::Post(scene.letters()),
        };
        if let Some((label, errand)) = damaged(&(sender.mailbox.label, errand), &damage)
            && let Some(answer) = scene.office.run_errand(label, errand).now_or_never()
        {
            prop_assert_eq!(answer.is_some(), label.address == sender.mailbox.label.address);
        }
        scene.check();
    }
}
