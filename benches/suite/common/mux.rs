//! medulla and its peers, each driven through its own command line.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::{
    Sandbox, Tap, cpu_time, find_program, is_installed, megabytes, percentile, succeed, time, until_contains,
};

/// In no workload, and so never on a screen by chance.
pub const BEGUN: &str = "¶";
pub const ENDED: &str = "‽";

/// A task on a pty of its own, with no multiplexer: the limit.
pub const BARE: &str = "bare pty";

pub struct Mux {
    pub name: &'static str,
    pub sandbox: Sandbox,
}

/// medulla, and those of its peers that are on `PATH`.
pub fn contenders() -> Vec<&'static str> {
    ["medulla"].into_iter().chain(["tmux", "rmux"].into_iter().filter(|peer| is_installed(peer))).collect()
}

impl Mux {
    /// Peers keep `history` lines of each task, in memory.
    pub fn new(name: &'static str, history: usize) -> Self {
        let sandbox = Sandbox::new();
        fs::write(
            sandbox.path().join("conf"),
            format!("set -g history-limit {history}\nset -g status off\n"),
        )
        .unwrap();
        Self { name, sandbox }
    }

    pub fn run(&self, task: &str, script: &str) -> Vec<String> {
        let ours = ["run", "--size", "120x30", "-n", task, "--", "sh", "-c", script];
        self.either(&ours, &["new-session", "-d", "-x", "120", "-y", "30", "-s", task, "sh", "-c", script])
    }

    pub fn list(&self) -> Vec<String> {
        self.either(&["ls"], &["list-sessions"])
    }

    pub fn screen(&self, task: &str) -> Vec<String> {
        self.either(&["screen", task], &["capture-pane", "-p", "-t", task])
    }

    pub fn log(&self, task: &str) -> Vec<String> {
        self.either(&["log", task], &["capture-pane", "-p", "-J", "-S", "-", "-t", task])
    }

    pub fn output(&self, arguments: &[String]) -> String {
        succeed(&mut self.command(arguments))
    }

    pub fn until_ended(&self, task: &str) {
        until_contains(ENDED, || self.output(&self.screen(task)));
    }

    /// The median time of the commands, whose output is thrown away.
    pub fn time(&self, commands: impl Iterator<Item = Vec<String>>) -> Duration {
        percentile(&mut commands.map(|arguments| time(self.command(&arguments))).collect::<Vec<_>>(), 50)
    }

    /// Starts `script`, with its input from the file that this gives, and watches it.
    pub fn watch(&self, script: &str) -> (Tap, File) {
        let script = format!("echo {BEGUN}; exec <gate; {script}");
        let viewer = if self.name == BARE {
            ["sh", "-c", &script].map(String::from).into()
        } else {
            self.output(&self.run("watched", &script));
            self.either(&["attach", "watched"], &["attach-session", "-r", "-t", "watched"])
        };
        let tap = Tap::start(&self.sandbox, &viewer);
        tap.until(BEGUN);
        tap.rest(Duration::from_millis(300));
        (tap, File::options().write(true).open(self.sandbox.path().join("gate")).unwrap())
    }

    /// From each of 200 characters, 40 ms apart, to the viewer's terminal.
    pub fn latencies(&self) -> Vec<Duration> {
        let (tap, mut input) = self.watch("exec cat");
        let time = |letter: char| {
            let (echoed, start) = (format!("\r{letter}"), Instant::now());
            input.write_all(echoed.as_bytes()).unwrap();
            let time = tap.until(&echoed[1..]) - start;
            tap.rest(Duration::from_millis(40));
            time
        };
        ('α'..='ρ').cycle().take(200).map(time).collect()
    }

    /// Of its servers and viewers, but not its tasks.
    pub fn cpu(&self) -> Duration {
        self.own_processes().map(cpu_time).sum()
    }

    pub fn megabytes(&self) -> f64 {
        self.own_processes().map(|pid| megabytes(pid, "Pss")).sum()
    }

    fn own_processes(&self) -> impl Iterator<Item = u32> {
        let program =
            |pid| Some(fs::read_link(format!("/proc/{pid}/exe")).ok()?.file_name()?.to_str()?.to_owned());
        self.sandbox
            .processes("")
            .into_iter()
            .filter(move |&pid| program(pid).is_some_and(|it| it.starts_with(self.name)))
    }

    fn either(&self, ours: &[&str], theirs: &[&str]) -> Vec<String> {
        let path = |name| self.sandbox.path().join(name).display().to_string();
        let (start, rest) = match self.name {
            "medulla" => (vec![self.sandbox.program.display().to_string()], ours),
            peer => (
                vec![
                    find_program(peer).unwrap().display().to_string(),
                    "-S".into(),
                    path("socket"),
                    "-f".into(),
                    path("conf"),
                ],
                theirs,
            ),
        };
        start.into_iter().chain(rest.iter().map(|&word| word.into())).collect()
    }

    fn command(&self, arguments: &[String]) -> Command {
        let mut command = Command::new(&arguments[0]);
        command.args(&arguments[1..]).env_clear().envs(self.sandbox.env()).current_dir(self.sandbox.path());
        command.stdin(Stdio::null());
        command
    }
}
