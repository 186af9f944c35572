//! One limit or priority of this process: how it is read, set and put into words.

use std::fs;

use nix::fcntl::{OFlag, open};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit, setrlimit};
use nix::sys::stat::Mode;
use nix::unistd::Pid;

use crate::sys::{self, AfterFork};

const THIS_THREAD: Pid = Pid::from_raw(0);
const OOM_FILE: &str = "/proc/self/oom_score_adj";

pub const OPEN_FILES: &str = "open files";

/// Everything of the kind that a child inherits, by a name that never changes. Priorities come first, as
/// limits may forbid setting them.
pub const KINDS: [(&str, Kind); 21] = [
    ("oom score", Kind::OomScore),
    ("scheduling policy", Kind::Policy),
    ("niceness", Kind::Niceness),
    ("cpu affinity", Kind::Cpus),
    ("io priority", Kind::IoPriority),
    ("address space", Kind::Limit(Resource::RLIMIT_AS)),
    ("core size", Kind::Limit(Resource::RLIMIT_CORE)),
    ("cpu time", Kind::Limit(Resource::RLIMIT_CPU)),
    ("data size", Kind::Limit(Resource::RLIMIT_DATA)),
    ("file locks", Kind::Limit(Resource::RLIMIT_LOCKS)),
    ("file size", Kind::Limit(Resource::RLIMIT_FSIZE)),
    ("locked memory", Kind::Limit(Resource::RLIMIT_MEMLOCK)),
    ("message queues", Kind::Limit(Resource::RLIMIT_MSGQUEUE)),
    (OPEN_FILES, Kind::Limit(Resource::RLIMIT_NOFILE)),
    ("pending signals", Kind::Limit(Resource::RLIMIT_SIGPENDING)),
    ("priority", Kind::Limit(Resource::RLIMIT_NICE)),
    ("processes", Kind::Limit(Resource::RLIMIT_NPROC)),
    ("real-time priority", Kind::Limit(Resource::RLIMIT_RTPRIO)),
    ("real-time run", Kind::Limit(Resource::RLIMIT_RTTIME)),
    ("resident memory", Kind::Limit(Resource::RLIMIT_RSS)),
    ("stack size", Kind::Limit(Resource::RLIMIT_STACK)),
];

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Limit(Resource),
    Niceness,
    Policy,
    Cpus,
    IoPriority,
    OomScore,
}

/// A value that is ready to be set.
#[derive(Clone, Debug)]
pub enum Setting {
    Limit { resource: Resource, soft: u64, hard: u64 },
    Niceness(i32),
    Policy { policy: i32, priority: i32 },
    Cpus(CpuSet),
    IoPriority(i32),
    OomScore(String),
}

impl Kind {
    /// This thread's value, unless the system will not tell. No limit is -1.
    pub fn read(self) -> Option<Vec<i64>> {
        Some(match self {
            Self::Limit(resource) => {
                getrlimit(resource).map(|(soft, hard)| vec![soft as i64, hard as i64]).ok()?
            }
            Self::Niceness => vec![sys::niceness().ok()?.into()],
            Self::Policy => {
                sys::policy().map(|(policy, priority)| vec![policy.into(), priority.into()]).ok()?
            }
            Self::Cpus => {
                let cpus = sched_getaffinity(THIS_THREAD).ok()?;
                (0..CpuSet::count())
                    .filter(|&cpu| cpus.is_set(cpu) == Ok(true))
                    .map(|cpu| cpu as i64)
                    .collect()
            }
            Self::IoPriority => vec![sys::io_priority().ok()?.into()],
            Self::OomScore => vec![fs::read_to_string(OOM_FILE).ok()?.trim().parse().ok()?],
        })
    }

    /// The setting that [`Self::read`] would give `value` for.
    pub fn setting(self, value: &[i64]) -> Option<Setting> {
        Some(match (self, value) {
            (Self::Limit(resource), &[soft, hard]) => {
                Setting::Limit { resource, soft: soft as u64, hard: hard as u64 }
            }
            (Self::Niceness, &[niceness]) => Setting::Niceness(niceness as i32),
            (Self::Policy, &[policy, priority]) => {
                Setting::Policy { policy: policy as i32, priority: priority as i32 }
            }
            (Self::Cpus, numbers) => {
                let mut cpus = CpuSet::new();
                numbers.iter().try_for_each(|&cpu| cpus.set(cpu as usize)).ok()?;
                Setting::Cpus(cpus)
            }
            (Self::IoPriority, &[priority]) => Setting::IoPriority(priority as i32),
            (Self::OomScore, &[score]) => Setting::OomScore(score.to_string()),
            _ => return None,
        })
    }

    /// What a task has in place of what it should, if that is worth saying.
    pub fn shortfall(self, name: &str, wanted: &[i64], had: &[i64]) -> Option<String> {
        let amount =
            |limit: i64| if limit as u64 == RLIM_INFINITY { "none".into() } else { limit.to_string() };
        Some(match (self, wanted, had) {
            (Self::Limit(_), &[soft, _], &[_, hard]) => {
                format!("its limit on {name} is {} where yours is {}", amount(hard), amount(soft))
            }
            // systemd keeps all of a user's services a little above a login's score.
            (Self::OomScore, &[wanted], _) if wanted >= 0 => return None,
            (Self::Niceness | Self::OomScore, [wanted], [had]) => {
                format!("its {name} is {had} where yours is {wanted}")
            }
            _ => format!("it does not have your {name}"),
        })
    }
}

impl AfterFork for Setting {
    /// Sets it, or comes as near as is allowed.
    fn apply(&self) -> nix::Result<()> {
        match *self {
            Self::Limit { resource, soft, hard } => setrlimit(resource, soft, hard).or_else(|refusal| {
                let (_, ceiling) = getrlimit(resource)?;
                setrlimit(resource, soft.min(ceiling), hard.min(ceiling))?;
                // The soft limit is the one that a program runs into.
                if soft <= ceiling { Ok(()) } else { Err(refusal) }
            }),
            Self::Niceness(niceness) => sys::set_niceness(niceness),
            Self::Policy { policy, priority } => sys::set_policy(policy, priority),
            Self::Cpus(ref cpus) => sched_setaffinity(THIS_THREAD, cpus),
            Self::IoPriority(priority) => sys::set_io_priority(priority),
            Self::OomScore(ref score) => {
                let file = open(OOM_FILE, OFlag::O_WRONLY | OFlag::O_CLOEXEC, Mode::empty())?;
                nix::unistd::write(file, score.as_bytes()).map(drop)
            }
        }
    }
}
