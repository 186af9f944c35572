//! A home of one test's own, which takes its processes with it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use super::{signal, until_contains, until_gone};

pub struct Sandbox {
    pub program: PathBuf,
    pub home: PathBuf,
    directory: TempDir,
    gate: File,
    variables: Vec<(&'static str, std::ffi::OsString)>,
}

/// Runs a command that must succeed, and gives what it printed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

impl Sandbox {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        nix::unistd::mkfifo(&directory.path().join("gate"), Mode::S_IRWXU).unwrap();
        let gate = File::options().read(true).write(true).open(directory.path().join("gate")).unwrap();
        Self {
            program: env!("CARGO_BIN_EXE_medulla").into(),
            home: directory.path().join("state"),
            directory,
            gate,
            variables: Vec::new(),
        }
    }

    /// The directory that commands run in.
    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Puts a new copy of the program in place of any earlier one, and uses it from now on.
    pub fn install(&mut self) {
        self.program = self.path().join("medulla");
        // If this process wrote it, another test's fork could keep it open, and it could not be run.
        succeed(
            Command::new("cp")
                .args(["--remove-destination", env!("CARGO_BIN_EXE_medulla")])
                .arg(&self.program),
        );
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: &'static str, value: &str) {
        self.variables.push((name, value.into()));
    }

    pub fn env(&self) -> Vec<(&str, std::ffi::OsString)> {
        let fixed = vec![
            ("PATH", std::env::var_os("PATH").unwrap()),
            ("HOME", self.path().into()),
            ("MEDULLA_HOME", self.home.clone().into()),
            ("TZ", "UTC".into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm-256color".into()),
        ];
        [fixed, self.variables.clone()].concat()
    }

    pub fn command<A: AsRef<OsStr>>(&self, arguments: &[A]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).env_clear().envs(self.env()).current_dir(self.path()).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        succeed(&mut self.command(arguments))
    }

    /// Runs a command that must fail with `status` and one line on stderr, and gives that line.
    #[track_caller]
    pub fn error(&self, status: i32, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            (output.status.code(), error.lines().count()),
            (Some(status), 1),
            "{arguments:?}: {error}"
        );
        error
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// Starts a bash script on 80x24. In it, `gate` waits for one [`Self::open_gate`].
    #[track_caller]
    pub fn run(&self, name: &str, script: &str) {
        let script = format!("gate() {{ read -r _ <\"$HOME/gate\"; }}\n{script}");
        assert_eq!(
            self.ok(&["run", "-n", name, "--size", "80x24", "--", "bash", "-c", &script]),
            format!("{name}\n")
        );
    }

    pub fn open_gate(&self) {
        (&self.gate).write_all(b"\n").unwrap();
    }

    pub fn wait(&self, name: &str) -> i32 {
        self.command(&["wait", name, "--timeout", "120s"]).status().unwrap().code().unwrap()
    }

    /// Runs a script to its end, and gives its transcript.
    #[track_caller]
    pub fn log_of(&self, name: &str, script: &str) -> String {
        self.run(name, script);
        assert_eq!(self.wait(name), 0);
        self.ok(&["log", name])
    }

    #[track_caller]
    pub fn until_shown(&self, name: &str, text: &str) -> String {
        until_contains(text, || self.ok(&["screen", name]))
    }

    /// What `log --json` prints with these arguments.
    #[track_caller]
    pub fn parts(&self, arguments: &[&str]) -> Vec<Value> {
        let lines = self.ok(&[&["log", "--json"], arguments].concat());
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn task(&self, name: &str) -> Value {
        self.json(&["ls"]).as_array().unwrap().iter().find(|task| task["name"] == name).unwrap().clone()
    }

    /// The server's pid, and the keeper's.
    pub fn pids(&self) -> (u32, u32) {
        let status = self.json(&["server", "status"]);
        (status["pid"].as_u64().unwrap() as u32, status["keeper_pid"].as_u64().unwrap() as u32)
    }

    pub fn crash_server(&self) {
        let (server, _) = self.pids();
        signal(server, Signal::SIGKILL);
        until_gone(server);
    }

    pub fn follow(&self, arguments: &[&str]) -> Follower {
        let mut child = self.command(arguments).stdout(Stdio::piped()).spawn().unwrap();
        Follower { output: Some(BufReader::new(child.stdout.take().unwrap())), child }
    }

    /// The pids of the processes started in this sandbox whose command line ends with `arguments`.
    pub fn processes(&self, arguments: &str) -> Vec<u32> {
        let mark = [b"HOME=", self.path().as_os_str().as_bytes()].concat();
        let is_ours = |pid: &u32| {
            let read = |file| fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
            read("environ").split(|&byte| byte == 0).any(|variable| variable == mark)
                && String::from_utf8_lossy(&read("cmdline"))
                    .replace('\0', " ")
                    .trim_end()
                    .ends_with(arguments)
        };
        let pids =
            fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.filter(is_ours).collect()
    }

    /// Kills all that were started in this sandbox.
    pub fn end_processes(&self) {
        while let pids @ [_, ..] = &self.processes("")[..] {
            pids.iter().for_each(|&pid| _ = kill(Pid::from_raw(pid as i32), Signal::SIGKILL));
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.end_processes();
    }
}

/// A command whose output is read as it comes.
pub struct Follower {
    pub child: Child,
    pub output: Option<BufReader<ChildStdout>>,
}

impl Follower {
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.as_mut().unwrap().read_line(&mut line).unwrap();
        line
    }

    /// The rest of the output of a command that must then succeed.
    pub fn rest(mut self) -> String {
        let mut rest = String::new();
        self.output.take().unwrap().read_to_string(&mut rest).unwrap();
        assert!(self.child.wait().unwrap().success());
        rest
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
