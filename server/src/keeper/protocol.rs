//! What the server and the keeper say to each other.
//!
//! A keeper runs for as long as any task does, through upgrades, so a release that changes these
//! messages cannot take over the tasks of an earlier one.

use std::collections::HashMap;
use std::ffi::OsString;

use medulla_local::wire::Protocol;
use medulla_model::control::{Process, Send};
use medulla_model::screen::Size;
use medulla_model::task::TaskId;
use serde::{Deserialize, Serialize};

use crate::journal::Offset;

pub const PROTOCOL: Protocol = Protocol { name: "keeper", version: 1 };

/// How far a journal may run ahead of a live server, and so how much a Ctrl-C has to wait for.
pub const MAX_LEAD: Offset = 512 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub enum ToKeeper {
    /// Names the program from which to start a server when this one goes.
    Hello(OsString),
    /// Starts a task, with its journal at this offset.
    Spawn(TaskId, Box<Process>, Offset),
    Task(TaskId, Order),
    /// Input that waits for its task to wake. The keeper only hands it to the next server.
    Hold(Box<Send>),
    /// The held input with this id waits no more.
    Release(TaskId, u64),
    /// Whether text has been typed into a task and not submitted.
    Draft(TaskId, bool),
    /// Ends the keeper, once it has no tasks.
    Quit,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// The server has read the journal this far.
    Consumed(Offset),
    /// The terminal's answers to the output up to an offset. A replay's repeats are dropped.
    Answer(Offset, #[serde(with = "serde_bytes")] Vec<u8>),
    /// Input from the owner. With an id, it gets a receipt, and is taken only once.
    Input(Option<u64>, #[serde(with = "serde_bytes")] Vec<u8>),
    Resize(Size),
    Kill,
    /// Ends the task's processes, but keeps the task.
    Park,
    /// Starts a parked task with this command.
    Wake(Vec<OsString>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromKeeper {
    /// The first message.
    Inventory(Inventory),
    Appended(TaskId, Offset),
    /// A task could not be started, for this reason.
    Failed(TaskId, String),
    /// The input with this id has arrived.
    Receipt(TaskId, u64, Receipt),
}

/// What a keeper has, and what it remembers for the next server.
#[derive(Debug, Serialize, Deserialize)]
pub struct Inventory {
    pub pid: u32,
    /// A task that is not here has a journal that will grow no more.
    pub journal_ends: HashMap<TaskId, Offset>,
    pub held: Vec<Send>,
    pub drafts: Vec<TaskId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receipt {
    Taken,
    /// Too much is waiting already.
    Full,
    /// The task is parked, or is being parked.
    Dormant,
}

#[cfg(test)]
mod tests {
    use medulla_model::codec;

    use super::*;

    /// A keeper of the first release speaks these bytes for as long as its tasks run.
    #[test]
    fn the_messages_are_those_of_the_first_release() {
        let (task, size) = (TaskId(7), Size::DEFAULT);
        let env = vec![("A".into(), "1".into())];
        let process =
            Process { command: vec!["sh".into()], cwd: "/".into(), env, umask: 18, open_files: 9, size };
        let keys = ["ctrl-c", "up", "f5"].map(|key| key.parse().unwrap()).into();
        let send = Send { id: 1, task, text: String::from("hi").try_into().ok(), keys };
        let orders = [
            Order::Consumed(1),
            Order::Answer(2, vec![3]),
            Order::Input(Some(4), vec![5]),
            Order::Resize(size),
            Order::Kill,
            Order::Park,
            Order::Wake(vec!["sh".into()]),
        ];
        let to_keeper = [
            ToKeeper::Hello("m".into()),
            ToKeeper::Spawn(task, process.into(), 1),
            ToKeeper::Hold(send.clone().into()),
            ToKeeper::Release(task, 1),
            ToKeeper::Draft(task, true),
            ToKeeper::Quit,
        ];
        let from_keeper = [
            FromKeeper::Inventory(Inventory {
                pid: 1,
                journal_ends: [(task, 2)].into(),
                held: vec![send],
                drafts: vec![task],
            }),
            FromKeeper::Appended(task, 1),
            FromKeeper::Failed(task, "no".into()),
            FromKeeper::Receipt(task, 1, Receipt::Full),
            FromKeeper::Receipt(task, 1, Receipt::Dormant),
        ];
        let bytes = codec::encode(&(orders.map(|order| ToKeeper::Task(task, order)), to_keeper, from_keeper));
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let released = "0207000102070102010302070201040105020703781e02070402070502070601000273680000016d01070100027368\
                        00012f010001410001311209781e010301070102686903006304014100020f000407010507010600010107020101\
                        070102686903006304014100020f0001070107010207026e6f0307010103070102";
        assert_eq!((PROTOCOL.version, &*hex), (1, released));
    }
}
