//! The rules of watching, all in one place: what is on screen is subscribed, and nothing else.

use std::collections::{HashMap, VecDeque};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use medulla_model::screen::Screen;

use super::machines::TaskKey;
use crate::session::Subscription;

pub const FPS: u16 = 30;

/// How many screens are kept of tasks that were left, so that going back shows one at once.
const CACHED: usize = 32;

#[derive(Default)]
pub struct Watches {
    /// The tasks on screen. One whose stream has ended has no subscription, and is not tried again while it stays.
    shown: HashMap<TaskKey, Option<Subscription>>,
    /// The one left last comes last.
    left: VecDeque<(TaskKey, Screen)>,
}

impl Watches {
    /// Notes that just these tasks have been drawn.
    pub fn drawn(&mut self, tasks: &[TaskKey], subscribe: impl Fn(TaskKey) -> Option<Subscription>) {
        let gone: Vec<_> = self.shown.extract_if(|key, _| !tasks.contains(key)).collect();
        for (key, subscription) in gone {
            self.keep_screen(key, subscription);
        }
        for &key in tasks {
            if let Some(subscription) = self.shown.entry(key).or_insert_with(|| subscribe(key)) {
                subscription.drawn();
            }
        }
    }

    /// Waits until a task on screen has something new. Cancel safe.
    pub async fn changed(&mut self) {
        let mut changes = FuturesUnordered::new();
        for (&key, subscription) in &mut self.shown {
            if let Some(subscription) = subscription {
                changes.push(async move { (key, subscription.changed().await) });
            }
        }
        let Some((key, outcome)) = changes.next().await else { return std::future::pending().await };
        drop(changes);
        if outcome.is_err() {
            let ended = self.shown.insert(key, None).flatten();
            self.keep_screen(key, ended);
        }
    }

    pub fn screen(&self, key: TaskKey) -> Option<&Screen> {
        let live = self.shown.get(&key).and_then(|subscription| subscription.as_ref()?.screen());
        live.or_else(|| self.left.iter().find(|(left, _)| *left == key).map(|(_, screen)| screen))
    }

    fn keep_screen(&mut self, key: TaskKey, subscription: Option<Subscription>) {
        let Some(screen) = subscription.as_ref().and_then(Subscription::screen) else { return };
        self.left.retain(|(left, _)| *left != key);
        self.left.push_back((key, screen.clone()));
        if self.left.len() > CACHED {
            self.left.pop_front();
        }
    }
}
