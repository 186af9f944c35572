//! A sandbox whose commands have no more rights than a common user's, even when root runs the tests.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::unistd::geteuid;

use super::Sandbox;

const NOBODY: u32 = 65534;

pub struct Unprivileged(pub Sandbox);

impl Unprivileged {
    pub fn new() -> Self {
        let mut sandbox = Sandbox::new();
        if geteuid().is_root() {
            sandbox.install();
            chown(sandbox.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        Self(sandbox)
    }

    /// Runs a bash script that must succeed, in which `m` is medulla. Gives all that it printed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut bash = Command::new("bash");
        bash.args(["-ec", &format!("exec 2>&1; m() {{ \"$0\" \"$@\"; }}\n{script}")]).arg(&self.0.program);
        bash.env_clear().envs(self.0.env()).current_dir(self.0.path()).stdin(Stdio::null());
        if geteuid().is_root() {
            bash.uid(NOBODY).gid(NOBODY);
        }
        let output = bash.output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{script}\n{printed}");
        printed
    }
}
