//! What each call does. A handler runs only for an asker who has the call's right.

mod owning;
mod watching;

use anyhow::Result;
use medulla_model::protocol::Call;

use super::asker::Asker;

pub trait Handler: Call + Send {
    /// The future is dropped when the call is cancelled, or its asker leaves.
    fn handle(self, asker: &Asker) -> impl Future<Output = Result<Self::Answer>> + Send;
}
