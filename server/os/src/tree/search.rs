//! Finds the members of trees off the runtime's threads. However many tasks are ended at once, one census is
//! taken at a time, and serves all who were waiting for it.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::Tree;
use super::census::{Census, Member};
use crate::Unknown;

/// Reading the files of a process that is stuck in the kernel can block for as long as it is.
const PATIENCE: Duration = Duration::from_secs(4);

static WAITING: Mutex<Vec<Search>> = Mutex::new(Vec::new());
static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

struct Search {
    tree: Tree,
    answer: oneshot::Sender<Result<Vec<Member>, Unknown>>,
}

/// The members of `tree`, by a census that begins after this call.
pub async fn members(tree: &Tree) -> Result<Vec<Member>, Unknown> {
    let (answer, mut answered) = oneshot::channel();
    WAITING.lock().push(Search { tree: tree.clone(), answer });
    let keeper = tree.keeper;
    let search = async {
        tokio::select! {
            biased;
            members = &mut answered => return members,
            turn = TURN.lock() => spawn_blocking(move || {
                answer_all(keeper);
                drop(turn);
            }),
        };
        answered.await
    };
    match timeout(PATIENCE, search).await {
        Ok(Ok(members)) => members,
        _ => Err(Unknown::because("the system does not answer about its processes")),
    }
}

fn answer_all(keeper: u32) {
    let searches: Vec<_> = WAITING.lock().extract_if(.., |search| search.tree.keeper == keeper).collect();
    if searches.is_empty() {
        return;
    }
    let trees: Vec<_> = searches.iter().map(|search| &search.tree).collect();
    let census = Census::take(keeper, &trees, trees.iter().any(|tree| tree.task.is_some()));
    for Search { tree, answer } in searches {
        answer.send(census.as_ref().map_err(Unknown::clone).and_then(|census| census.members(&tree))).ok();
    }
}
