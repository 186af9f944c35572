//! The table of calls: everything that can be asked of a server, and who may ask it.
//!
//! To add a call, give it a row here and a handler in the server. To add a field to a call or to an
//! answer, make it an `Option` or give it a default.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use crate::control::{
    Answer, Import, Imported, Kill, MarkSeen, Remove, Rename, Resume, Run, Send, ServerStatus, Sizes,
    SizesQuery, Started, StatusQuery, Stop, TurnOver,
};
pub use crate::event::{Events, EventsQuery};
pub use crate::inquiry::{
    ChildrenDone, Explain, Explanation, Find, FullFrame, List, Roster, RosterQuery, ScreenQuery, TaskList,
    Until, Wait,
};
pub use crate::recording::{ExportPage, ExportQuery, Playback, PlaybackQuery};
pub use crate::share::{Grant, GrantQuery, NewShare, ShareList, Shared, SharesQuery, Unshare};
pub use crate::task::TaskInfo;
pub use crate::transcript::{
    Changes, ChangesQuery, Found, SealedPage, SealedQuery, SearchQuery, Snapshot, SnapshotQuery,
};

/// Hands the table to another macro. A row is `RIGHT "name" CALL => ANSWER;`, in this module's types.
#[macro_export]
macro_rules! with_calls {
    ($then:ident) => {
        $then! {
            Watch "ping"          Ping          => Pong;
            Watch "grant"         GrantQuery    => Grant;
            Watch "list"          List          => TaskList;
            Watch "roster"        RosterQuery   => Roster;
            Watch "find"          Find          => TaskInfo;
            Watch "screen"        ScreenQuery   => FullFrame;
            Watch "explain"       Explain       => Explanation;
            Watch "wait"          Wait          => TaskInfo;
            Watch "until"         Until         => TaskInfo;
            Watch "children_done" ChildrenDone  => TaskList;
            Watch "snapshot"      SnapshotQuery => Snapshot;
            Watch "sealed"        SealedQuery   => SealedPage;
            Watch "changes"       ChangesQuery  => Changes;
            Watch "search"        SearchQuery   => Found;
            Watch "events"        EventsQuery   => Events;
            Watch "playback"      PlaybackQuery => Playback;

            Owner "run"           Run           => Started;
            Owner "resume"        Resume        => Started;
            Owner "send"          Send          => Done;
            Owner "answer"        Answer        => Done;
            Owner "mark_seen"     MarkSeen      => Done;
            Owner "turn_over"     TurnOver      => TaskInfo;
            Owner "rename"        Rename        => Done;
            Owner "kill"          Kill          => TaskInfo;
            Owner "remove"        Remove        => Done;
            Owner "sizes"         SizesQuery    => Sizes;
            Owner "import"        Import        => Imported;
            Owner "export"        ExportQuery   => ExportPage;
            Owner "share"         NewShare      => Shared;
            Owner "shares"        SharesQuery   => ShareList;
            Owner "unshare"       Unshare       => Done;
            Owner "status"        StatusQuery   => ServerStatus;
            Owner "stop"          Stop          => Done;
        }
    };
}

/// What an asker may do. Each right includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Right {
    /// To read, and change nothing. It is all that a link gives.
    Watch,
    /// Everything. Only the unix socket gives it.
    Owner,
}

/// A request with one answer. Making it twice does no more than making it once, so a client may retry.
pub trait Call: Serialize + DeserializeOwned {
    /// Its name on the wire.
    const NAME: &'static str;
    /// The least right that it needs.
    const RIGHT: Right;
    /// What it is answered with.
    type Answer: Serialize + DeserializeOwned;
}

macro_rules! define {
    ($($right:ident $name:literal $call:ident => $answer:ident;)*) => {
        $(impl Call for $call {
            const NAME: &'static str = $name;
            const RIGHT: Right = Right::$right;
            type Answer = $answer;
        })*

        /// The name of every call, with the right that it needs.
        pub const ALL: &[(&str, Right)] = &[$(($name, Right::$right)),*];
    };
}
with_calls!(define);

/// Asks only whether the server is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ping {}

/// It is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pong {
    /// Why its tasks stand still all the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
}

/// The answer to a call that has nothing to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {}
