//! One good example of each call, with a real server's answer to it.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use medulla_model::codec::named;
use medulla_model::control::Invocation;
use medulla_model::input::Key;
use medulla_model::prompt::{Choice, PromptId};
use medulla_model::protocol::calls::*;
use medulla_model::protocol::{Reply, Request};
use medulla_model::screen::Size;
use medulla_model::share::{RelayAccess, Scope, ShareId};
use medulla_model::task::{Exit, State, TaskId};
use medulla_model::transcript::{Course, Pattern, Place, Stream};
use serde::{Serialize, de::DeserializeOwned};

use crate::support::*;

pub struct Sample {
    pub name: &'static str,
    pub right: Right,
    pub arguments: Body,
    pub answer: Body,
}

/// Named fields of some type.
pub struct Body {
    pub bytes: Vec<u8>,
    /// Decodes bytes as that type, and encodes them again.
    pub reread: fn(&[u8]) -> Option<Vec<u8>>,
}

impl Body {
    fn of<T: Serialize + DeserializeOwned>(value: &T) -> Self {
        Self {
            bytes: named::encode(value),
            reread: |bytes| Some(named::encode(&named::decode::<T>(bytes).ok()?)),
        }
    }
}

struct Sampler {
    peer: Peer,
    samples: Vec<Sample>,
}

impl Sampler {
    fn call<C: Call>(&mut self, call: C) -> C::Answer {
        self.peer.send(Request::call(1, &call).encode());
        let answer = match self.peer.recv() {
            Reply::Answer(1, answer) => named::decode(&answer).unwrap(),
            other => panic!("{}: {other:?}", C::NAME),
        };
        self.keep(&call, &answer);
        answer
    }

    fn keep<C: Call>(&mut self, call: &C, answer: &C::Answer) {
        let (arguments, answer) = (Body::of(call), Body::of(answer));
        self.samples.push(Sample { name: C::NAME, right: C::RIGHT, arguments, answer });
    }
}

/// It leaves the server running, with a transcript and a conversation that have ended.
pub fn of_every_call(sandbox: &Sandbox) -> Vec<Sample> {
    sandbox.ok(&["ls"]);
    let mut sampler = Sampler { peer: Peer::owner(sandbox), samples: Vec::new() };
    let task = run_twice(&mut sampler, sandbox);
    import_and_share(&mut sampler);
    ask_about(&mut sampler, task);
    sampler.keep(&Remove { tasks: vec![task] }, &Done {});
    sampler.keep(&Stop { kill: true }, &Done {});

    let sampled: BTreeSet<_> = sampler.samples.iter().map(|sample| sample.name).collect();
    assert_eq!(sampled, ALL.iter().map(|&(name, _)| name).collect(), "every call needs a sample");
    sampler.samples
}

fn run_twice(sampler: &mut Sampler, sandbox: &Sandbox) -> TaskId {
    let task = TaskId(1);
    let process = Invocation {
        command: ["sh", "-c", r"printf '\033[31mred 日本\n'; read -r line; exit 3"].map(Into::into).into(),
        cwd: sandbox.path().into(),
        env: sandbox.env().into_iter().map(|(name, value)| (name.into(), value)).collect(),
        umask: 0o22,
        limits: [("open files".into(), vec![1024, -1])].into(),
        size: Size::new(20, 3).unwrap(),
    };
    sampler.call(Run {
        is_parent_named: false,
        id: task,
        name: "job".parse().ok(),
        parent: None,
        wakes: false,
        stall_after: Some(Duration::from_secs(600)),
        park_after: None,
        process: process.clone(),
    });
    sampler.call(Send { id: 1, task, text: String::from("a line").try_into().ok(), keys: vec![Key::ENTER] });
    let ended_at = sampler.call(Wait { task }).state_since;
    sampler.call(TurnOver { task });
    let (choice, text) = (Some(Choice::Numbers(vec![1, 3])), String::from("words").try_into().ok());
    sampler.keep(&Answer { id: 2, task, prompt: PromptId(3), choice, text }, &Done {});
    sampler.call(MarkSeen { task, as_of: ended_at });
    sampler.call(Until { task, states: vec![State::Idle, State::Exited(Exit::Code(3))] });
    sampler.call(Resume { afresh: false, task, ended_at, caller: process });
    sampler.call(Rename { task, name: String::from("job").try_into().unwrap() });
    sampler.call(Kill { task });
    task
}

fn import_and_share(sampler: &mut Sampler) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sessions/claude-steer.jsonl");
    let task = sampler.call(Import { session: None, id: TaskId(2), name: None, file: file.into() }).task.id;
    let snapshot =
        sampler.call(SnapshotQuery { task, stream: Stream::Conversation, since: 0, last: Some(2) });
    assert!(!sampler.call(snapshot.sealed).blocks.is_empty());

    let (id, access) = (ShareId(1), RelayAccess::default());
    let lifetime = Some(Duration::from_secs(600));
    sampler.call(NewShare { id, scope: Scope::Only(vec![task]), relay: None, access, lifetime });
    sampler.call(SharesQuery {});
    sampler.call(Unshare { share: id });
}

fn ask_about(sampler: &mut Sampler, task: TaskId) {
    let stream = Stream::Output;
    sampler.call(Ping {});
    sampler.call(GrantQuery {});
    sampler.call(StatusQuery {});
    sampler.call(List { all: true });
    sampler.call(RosterQuery { seen: None });
    sampler.call(Find { name: "job".into() });
    sampler.call(ScreenQuery { task });
    sampler.call(Explain { task });
    sampler.call(ChildrenDone { task });
    sampler.call(SizesQuery { tasks: vec![task] });
    sampler.call(ChangesQuery {
        task: Some(task),
        since: 0,
        stream: Some(stream),
        last: Some(9),
        follow: None,
    });
    sampler.call(EventsQuery { task: Some(task), since: 0, last: Some(9), follow: false });
    let (from, _) = sampler.call(PlaybackQuery { task, from: None, steps: 3 }).extent;
    sampler.call(PlaybackQuery { task, from: Some(from), steps: 3 });
    sampler.call(ExportQuery { task, from: None });
    for course in [Course::All(2), Course::Next, Course::Previous] {
        let pattern = Pattern { text: "r.d".into(), is_regex: true, ignores_case: true };
        sampler.call(SearchQuery {
            task: Some(task),
            pattern,
            from: Some(Place { task, stream, seq: 1 }),
            course,
        });
    }
}
