//! Tells from a terminal's processes that an agent runs there, or is about to.

use std::path::{Path, PathBuf};
use std::time::Duration;

use medulla_os::Process;

use super::resuming::script;
use super::{AGENTS, Agent, Profile, claude};

/// Each runs the script that its first argument names.
const INTERPRETERS: [&str; 9] = ["node", "nodejs", "bun", "deno", "sh", "bash", "dash", "zsh", "python3"];

/// Each runs a command that comes somewhere among its arguments, and may take a while over it.
const LAUNCHERS: &str = "exec command env nice nohup timeout taskset unshare sudo doas ssh docker podman bwrap \
    firejail npm npx pnpm bunx yarn mise direnv nix nix-shell devbox op";

/// Any other program that is going to run an agent has done so by this age.
const PASSING: Duration = Duration::from_secs(1);

/// An agent in a terminal's foreground.
#[derive(Clone, Debug)]
pub struct Running {
    pub agent: &'static dyn Agent,
    /// The first of its processes.
    pub process: Process,
    /// All of them, parents first.
    pub processes: Vec<Process>,
    /// Whether it is known to be that agent. Other programs have the same names.
    pub is_certain: bool,
}

impl Running {
    /// The agent among a job's processes. One that it has started in turn does not count.
    pub fn find(job: &[Process]) -> Option<Self> {
        let mut found = job.iter().filter_map(|process| Some((process, agent_of(process)?)));
        let (process, agent) = found.next()?;
        let others = found.filter(|(_, other)| *other == agent).map(|(process, _)| process);
        let processes: Vec<_> = [process].into_iter().chain(others).cloned().collect();
        let is_packaged = |process: &Process| {
            let program = program_of(process).and_then(|program| program.canonicalize().ok());
            program.is_some_and(|program| agent.profile().is_in_package(&program))
        };
        Some(Self {
            agent,
            process: process.clone(),
            is_certain: processes.iter().any(is_packaged),
            processes,
        })
    }

    /// The directory that `variable` names, or else the one at `default` in the user's home.
    pub fn directory_named(&self, variable: &str, default: &str) -> Option<PathBuf> {
        let [named, home] = self.process.variables([variable, "HOME"]).ok()?;
        named.or_else(|| Some(home?.join(default)))
    }

    /// Where it works now. A launcher stays where it started, so the last process is asked.
    pub fn directory(&self) -> Option<PathBuf> {
        let is_own = |process: &&Process| [process.pid, process.parent].contains(&self.process.pid);
        self.processes.iter().take(2).rfind(is_own)?.directory().ok()?
    }

    pub fn files_being_written(&self) -> impl Iterator<Item = PathBuf> {
        self.processes.iter().take(2).flat_map(|process| process.writable_files().unwrap_or_default())
    }
}

impl Profile {
    /// Whether a word of a command line is its program, or its package at any version.
    pub(super) fn is_named_by(&self, word: &str) -> bool {
        let is_package =
            word.strip_prefix(self.package).is_some_and(|rest| rest.is_empty() || rest.starts_with('@'));
        is_package
            || word.rsplit('/').next() == Some(self.name) && !word.starts_with('-') && !word.contains('=')
    }

    fn is_in_package(&self, program: &Path) -> bool {
        program.to_string_lossy().contains(&format!("/node_modules/{}", self.package))
    }
}

fn agent_of(process: &Process) -> Option<&'static dyn Agent> {
    let program = program_of(process)?;
    let is_it = |agent: &&dyn Agent| {
        let profile = agent.profile();
        let is_entry =
            || profile.is_in_package(&program) && program.extension().is_some_and(|kind| kind == "js");
        process.name == profile.name || profile.is_named_by(&program.to_string_lossy()) || is_entry()
    };
    AGENTS.into_iter().find(is_it).or_else(|| claude::is_registered(process).then_some(&claude::Claude as _))
}

/// The file that a process runs: its script, if it is an interpreter.
fn program_of(process: &Process) -> Option<PathBuf> {
    let mut words = process.arguments().ok()?.into_iter();
    let first = words.next()?;
    if !is_among(&first, INTERPRETERS) {
        return Some(first.into());
    }
    words
        .find(|word| word == "-c" || !word.starts_with("--"))
        .filter(|word| !word.starts_with('-'))
        .map(PathBuf::from)
}

/// Whether a process of this age is on its way to running an agent, as `sh -c 'cd src && claude'` is.
pub fn is_launching(process: &Process, age: Duration) -> bool {
    let Ok(words) = process.arguments() else { return false };
    let directory = || process.directory().ok().flatten().unwrap_or_default();
    // A process has no arguments for a moment, as it becomes another program.
    let is_passing = age < PASSING && (words.is_empty() || mentions_agent(&words, &directory));
    is_passing || launches_agent(&words, &directory)
}

fn launches_agent(words: &[String], directory: &dyn Fn() -> PathBuf) -> bool {
    let Some(program) = words.iter().position(|word| !script::is_assignment(word)) else { return false };
    let (first, arguments) = (&words[program], &words[program + 1..]);
    let is_in_script = script::position_in(words).is_some_and(|at| {
        let commands = script::commands(&words[at]);
        commands.iter().any(|command| launches_agent(&command.texts(), directory))
    });
    let may_launch = first.contains('/') && !first.contains("/bin/")
        || is_among(first, INTERPRETERS)
        || is_among(first, LAUNCHERS.split_whitespace());
    is_in_script
        || mentions_agent(std::slice::from_ref(first), directory)
        || may_launch && mentions_agent(arguments, directory)
}

fn mentions_agent(words: &[String], directory: &dyn Fn() -> PathBuf) -> bool {
    let names_agent = |word: &&String| AGENTS.iter().any(|agent| agent.profile().is_named_by(word));
    words.iter().filter(names_agent).any(|word| !directory().join(word).is_dir())
}

fn is_among<'a>(word: &str, programs: impl IntoIterator<Item = &'a str>) -> bool {
    programs.into_iter().any(|program| word.rsplit('/').next() == Some(program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_runs_an_agent_is_waited_for() {
        for (command, expected) in [
            ("sh -c 'cd src && claude'", true),
            ("bash -lc 'sleep 1; A=1 exec /opt/codex \"fix it\"'", true),
            ("sh /opt/sandboxed gemini", true),
            ("unshare -n sh -c 'ip link set lo up; /opt/sandboxed pi'", true),
            ("npx -y @anthropic-ai/claude-code@latest", true),
            ("ssh -t desk opencode", true),
            ("sh -c 'cd src/codex; sleep 100'", false),
            ("sh -c 'echo claude; git checkout codex; cat'", false),
            ("sh -c 'echo \"a; claude\"; cat'", false),
            ("tail -f logs/copilot", false),
            ("/usr/bin/grep -r pi", false),
        ] {
            let words = shlex::split(command).unwrap();
            assert_eq!(launches_agent(&words, &|| "/nowhere".into()), expected, "{command}");
        }
    }
}
