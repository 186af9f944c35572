//! `rm` and `prune` on a disk that has no room.

use std::process::Command;

use crate::support::*;

/// Runs a script, in which `$0` is medulla, with a home on a file system of 64 MB.
fn on_a_small_disk(script: &str) -> String {
    let sandbox = Sandbox::new();
    let script = format!(
        r#"mkdir "$MEDULLA_HOME"; mount -t tmpfs -o size=64m,mode=700 none "$MEDULLA_HOME"
        echo 'recording_mb = 0' >"$MEDULLA_HOME/config.toml"
        fill() {{ ! cat /dev/zero >>"$MEDULLA_HOME/filler" 2>/dev/null; }}
        archived() {{ while [ -n "$(ls "$MEDULLA_HOME/journal")" ]; do sleep .05; done; }}
        {script}"#
    );
    let mut unshare = Command::new("unshare");
    unshare.args(["-rm", "sh", "-ec", &script]).arg(&sandbox.program);
    succeed(unshare.env_clear().envs(sandbox.env()).current_dir(sandbox.path()))
}

#[test]
#[ignore = "needs unshare, and the right to make a user namespace"]
fn tasks_large_and_small_are_removed_with_no_byte_free() {
    let output = on_a_small_disk(
        r#"start() { "$0" run -n "$1" -- sh -c "$2" >/dev/null; "$0" wait "$1" --timeout 120s; archived; }
        start huge 'head -c 16000000 /dev/urandom | base64'
        start kept 'head -c 2000000 /dev/urandom | base64; echo kept'
        start first true; start second true
        fill; "$0" rm first
        fill; "$0" rm second
        fill; "$0" rm huge
        [ "$(wc -c <"$MEDULLA_HOME/medulla.db")" -lt 4000000 ]
        "$0" log kept -n 1
        "$0" server stop >/dev/null
        fill; "$0" prune --older-than 0s | cut -d' ' -f1,2"#,
    );
    assert_eq!(output, "kept\nremoved kept\n");
}

#[test]
#[ignore = "needs unshare, and the right to make a user namespace"]
fn a_live_task_is_ended_and_removed_with_no_byte_free() {
    let output = on_a_small_disk(
        r#""$0" run -n t -- sh -c 'seq 1000; exec sleep 600'; "$0" wait t --text 1000
        fill; "$0" kill t; "$0" wait t --timeout 120s || echo $?; "$0" rm t; "$0" ls --json"#,
    );
    assert_eq!(output, "t\n1000\n129\n[]\n");
}
