//! The calls that only the owner may make.

use anyhow::Result;
use medulla_model::protocol::calls::{
    self, Done, ExportPage, ExportQuery, Import, Imported, Kill, NewShare, Remove, Resume, Run, ServerStatus,
    ShareList, Shared, SharesQuery, Sizes, SizesQuery, Started, StatusQuery, Stop, TaskInfo, TurnOver,
    Unshare,
};

use super::Handler;
use crate::api::asker::Asker;
use crate::conversation::import;
use crate::queries::{info, waiting};

/// Lets `work` run to its end even if its asker leaves, as half of it would be a mess.
async fn to_its_end<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    tokio::spawn(work).await?
}

impl Handler for Run {
    async fn handle(self, asker: &Asker) -> Result<Started> {
        asker.registry.run(self).await
    }
}

impl Handler for Resume {
    async fn handle(self, asker: &Asker) -> Result<Started> {
        asker.registry.resume(self).await
    }
}

impl Handler for calls::Send {
    async fn handle(self, asker: &Asker) -> Result<Done> {
        asker.registry.send(self).await?;
        Ok(Done {})
    }
}

impl Handler for calls::Answer {
    async fn handle(self, asker: &Asker) -> Result<Done> {
        asker.registry.answer(self).await?;
        Ok(Done {})
    }
}

impl Handler for calls::MarkSeen {
    async fn handle(self, asker: &Asker) -> Result<Done> {
        asker.registry.mark_seen(self.task, self.as_of).await?;
        Ok(Done {})
    }
}

impl Handler for TurnOver {
    async fn handle(self, asker: &Asker) -> Result<TaskInfo> {
        waiting::turn_over(asker.around(), self.task).await
    }
}

impl Handler for calls::Rename {
    async fn handle(self, asker: &Asker) -> Result<Done> {
        let store = asker.around().store.clone();
        to_its_end(async move {
            store.write(move |db| db.rename(self.task, &self.name)).await?;
            store.news.roster.announce();
            Ok(Done {})
        })
        .await
    }
}

impl Handler for Kill {
    async fn handle(self, asker: &Asker) -> Result<TaskInfo> {
        asker.registry.kill(self.task).await
    }
}

impl Handler for Remove {
    async fn handle(self, asker: &Asker) -> Result<Done> {
        let registry = asker.registry.clone();
        for task in self.tasks.iter().filter_map(|&task| info(&registry.around.store, task).ok()) {
            registry.survivors.require_none(&task).await?;
        }
        to_its_end(async move { registry.around.recordings.remove(self.tasks).await }).await?;
        Ok(Done {})
    }
}

impl Handler for SizesQuery {
    async fn handle(self, asker: &Asker) -> Result<Sizes> {
        Ok(Sizes { bytes: asker.registry.around.recordings.sizes(self.tasks).await? })
    }
}

impl Handler for Import {
    async fn handle(self, asker: &Asker) -> Result<Imported> {
        let registry = asker.registry.clone();
        let (task, unreadable) =
            to_its_end(async move { import(&registry.around.store, self).await }).await?;
        Ok(Imported { task, unreadable })
    }
}

impl Handler for ExportQuery {
    async fn handle(self, asker: &Asker) -> Result<ExportPage> {
        asker.registry.around.recordings.export(self.task, self.from).await
    }
}

impl Handler for NewShare {
    async fn handle(self, asker: &Asker) -> Result<Shared> {
        let shares = asker.shares()?;
        to_its_end(async move { shares.create(self).await }).await
    }
}

impl Handler for SharesQuery {
    async fn handle(self, asker: &Asker) -> Result<ShareList> {
        Ok(ShareList { shares: asker.shares()?.list()? })
    }
}

impl Handler for Unshare {
    async fn handle(self, asker: &Asker) -> Result<Done> {
        let shares = asker.shares()?;
        to_its_end(async move { shares.revoke(self.share).await }).await?;
        Ok(Done {})
    }
}

impl Handler for StatusQuery {
    async fn handle(self, asker: &Asker) -> Result<ServerStatus> {
        Ok(asker.registry.status())
    }
}

impl Handler for Stop {
    async fn handle(self, asker: &Asker) -> Result<Done> {
        asker.registry.stop(self.kill).await?;
        Ok(Done {})
    }
}
