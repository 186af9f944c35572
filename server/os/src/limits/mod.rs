//! Resource limits and priorities. A task gets its caller's, and a daemon sheds those of whoever started it.

mod ceiling;
mod setting;

use std::collections::BTreeMap;

pub use ceiling::Ceiling;
use nix::sched::CpuSet;
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit, setrlimit};
pub(crate) use setting::Setting;
use setting::{KINDS, Kind, OPEN_FILES};

use crate::sys::AfterFork;

/// The stack that programs expect. A much larger limit would change how memory is laid out.
const USUAL_STACK: u64 = 8 << 20;

/// A process's limits and priorities, by name. Only this module reads them, so they travel as they are.
pub type Limits = BTreeMap<String, Vec<i64>>;

/// Those of this process.
pub fn own() -> Limits {
    KINDS.iter().filter_map(|&(name, kind)| Some((name.into(), kind.read()?))).collect()
}

/// The soft limit on open files among `limits`.
pub fn open_files(limits: &Limits) -> u64 {
    limits.get(OPEN_FILES).and_then(|limit| limit.first()).map_or(RLIM_INFINITY, |&soft| soft as u64)
}

/// Only a soft limit on open files, under this process's hard one.
pub fn of_open_files(soft: u64) -> Limits {
    let hard = getrlimit(Resource::RLIMIT_NOFILE).map_or(soft, |(_, hard)| hard);
    [(OPEN_FILES.into(), vec![soft.min(hard) as i64, hard as i64])].into()
}

/// Lets this process open as many files as its hard limit allows.
pub fn raise_file_limit() -> nix::Result<()> {
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, hard, hard)
}

/// Frees this process of every limit and handicap that it may drop. Call it before any thread exists.
pub(crate) fn shed() {
    // A raised limit may allow a better priority.
    for (_, kind) in KINDS.into_iter().rev() {
        let Some(value) = kind.read() else { continue };
        let free = match (kind, &*value) {
            // A daemon has environments in its memory, which no larger core file should put on disk.
            (Kind::Limit(Resource::RLIMIT_CORE), _) => continue,
            (Kind::Limit(Resource::RLIMIT_STACK), &[_, hard]) => {
                vec![USUAL_STACK.min(hard as u64) as i64, hard]
            }
            (Kind::Limit(_), _) => vec![RLIM_INFINITY as i64; 2],
            (Kind::Niceness | Kind::OomScore, &[handicap]) => vec![handicap.min(0)],
            (Kind::Cpus, _) => (0..CpuSet::count() as i64).collect(),
            _ => vec![0; value.len()],
        };
        if let Some(setting) = kind.setting(&free) {
            setting.apply().ok();
        }
    }
}

/// What a child of this process must change in order to have some limits.
pub(crate) struct Plan {
    steps: Vec<Adjustment>,
}

struct Adjustment {
    setting: Setting,
    /// What to say if it is refused.
    shortfall: Option<String>,
}

impl Plan {
    pub fn to_reach(limits: &Limits) -> Self {
        let step = |&(name, kind): &(&str, Kind)| {
            let wanted = limits.get(name)?;
            let had = kind.read().filter(|had| had != wanted)?;
            Some(Adjustment { setting: kind.setting(wanted)?, shortfall: kind.shortfall(name, wanted, &had) })
        };
        Self { steps: KINDS.iter().filter_map(step).collect() }
    }

    pub fn settings(&self) -> Vec<Setting> {
        self.steps.iter().map(|step| step.setting.clone()).collect()
    }

    /// Words for the settings at these places, which were refused.
    pub fn shortfalls(&self, refused: &[u8]) -> Vec<String> {
        refused.iter().filter_map(|&place| self.steps[usize::from(place)].shortfall.clone()).collect()
    }
}
