//! The table of shares.

use anyhow::{Context, Result};
use medulla_link::{RelayUrl, ShareKeys};
use medulla_model::share::{Grant, RelayAccess, Scope, ShareId};
use medulla_model::time::Timestamp;
use rusqlite::{Row, params};

use super::sql::scope_as_json;
use super::{Reader, Writer, synced};

#[derive(Clone)]
pub struct StoredShare {
    pub id: ShareId,
    pub grant: Grant,
    pub relay: RelayUrl,
    /// Whether the relay runs inside the server.
    pub is_embedded: bool,
    pub access: RelayAccess,
    pub keys: ShareKeys,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

impl Writer {
    pub fn add_share(&mut self, share: &StoredShare) -> Result<()> {
        let row = params![
            share.id.0,
            scope_as_json(&share.grant.scope),
            share.relay.to_string(),
            share.is_embedded,
            share.access.token,
            share.access.trusted_certificates,
            share.access.poll_only,
            share.keys.to_bytes(),
            share.created_at.0,
            share.grant.expires_at.map(|at| at.0),
        ];
        Ok(synced(&self.db, "INSERT INTO shares VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", row)?)
    }

    /// A power cut must not bring a revoked share back.
    pub fn revoke_share(&mut self, id: ShareId, at: Timestamp) -> Result<()> {
        Ok(synced(&self.db, "UPDATE shares SET revoked_at = ? WHERE id = ?", params![at.0, id.0])?)
    }

    pub fn delete_share(&mut self, id: ShareId) -> Result<()> {
        self.db.execute("DELETE FROM shares WHERE id = ?", [id.0])?;
        Ok(())
    }
}

impl Reader {
    pub fn shares(&self) -> Result<Vec<StoredShare>> {
        self.db.prepare("SELECT * FROM shares")?.query_and_then([], share)?.collect()
    }
}

fn share(row: &Row<'_>) -> Result<StoredShare> {
    let time = |column| row.get::<_, Option<u64>>(column).map(|time| time.map(Timestamp));
    let tasks =
        row.get::<_, Option<String>>("tasks")?.map(|tasks| serde_json::from_str(&tasks)).transpose()?;
    Ok(StoredShare {
        id: ShareId(row.get("id")?),
        grant: Grant { scope: tasks.map_or(Scope::All, Scope::Only), expires_at: time("expires_at")? },
        relay: row.get::<_, String>("relay")?.parse()?,
        is_embedded: row.get("embedded")?,
        access: RelayAccess {
            token: row.get("token")?,
            trusted_certificates: row.get("certificates")?,
            poll_only: row.get("poll_only")?,
        },
        keys: ShareKeys::from_bytes(row.get_ref("keys")?.as_blob()?).context("a share's keys are damaged")?,
        created_at: Timestamp(row.get("created_at")?),
        revoked_at: time("revoked_at")?,
    })
}
