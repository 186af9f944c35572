//! The ending of one run's processes, in as many rounds as are asked for.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use medulla_os::{Survivor, Tree, Unknown};
use tokio::sync::watch;

/// The most survivors that are named.
const MAX_NAMED: usize = 10;

pub struct Ending {
    /// The tree, as far as the last round has come with it.
    tree: watch::Receiver<Tree>,
    round: Option<BoxFuture<'static, Result<Vec<Survivor>, Unknown>>>,
}

impl Ending {
    /// Begins a round, which goes forward only while [`Self::round_over`] is awaited.
    pub fn begin(tree: Tree) -> Self {
        let (progress, noted) = watch::channel(tree.clone());
        let round = tree.end_noting(move |tree| drop(progress.send_replace(tree.clone())));
        Self { tree: noted, round: Some(round.boxed()) }
    }

    /// One whose last round is over.
    pub fn between_rounds(tree: Tree) -> Self {
        Self { tree: watch::channel(tree).1, round: None }
    }

    pub fn tree(&self) -> Tree {
        self.tree.borrow().clone()
    }

    pub fn is_under_way(&self) -> bool {
        self.round.is_some()
    }

    /// Waits for the round that is under way, if one is, and gives what it left, in words. Cancel safe.
    pub async fn round_over(&mut self) -> Option<Result<(), String>> {
        let outcome = self.round.as_mut()?.await;
        self.round = None;
        Some(match outcome {
            Ok(survivors) if survivors.is_empty() => Ok(()),
            Ok(survivors) => Err(name(&survivors)),
            Err(unknown) => Err(format!("any that could not be looked for ({unknown})")),
        })
    }
}

fn name(survivors: &[Survivor]) -> String {
    let mut names: Vec<_> = survivors.iter().take(MAX_NAMED).map(Survivor::to_string).collect();
    if survivors.len() > MAX_NAMED {
        names.push(format!("and {} more", survivors.len() - MAX_NAMED));
    }
    names.join(", ")
}
