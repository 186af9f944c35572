use anyhow::Result;
use medulla_model::protocol::calls;
use medulla_model::share::ShareId;

use crate::session::Session;

/// End a share, and cut off its viewers
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  medulla share --all\n  medulla unshare \"$(medulla shares | awk 'END { print $1 }')\""
)]
pub struct Unshare {
    /// The share's id, as `medulla shares` lists it
    id: ShareId,
}

impl Unshare {
    pub async fn execute(self) -> Result<()> {
        Session::local().call(calls::Unshare { share: self.id }).await.map(drop)
    }
}
