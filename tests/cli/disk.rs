//! Getting disk space back, and running out of it.

use std::fs;
use std::process::Command;

use crate::support::*;

fn database(sandbox: &Sandbox) -> Vec<u8> {
    ["medulla.db", "medulla.db-wal"]
        .iter()
        .flat_map(|file| fs::read(sandbox.home.join(file)).unwrap())
        .collect()
}

#[test]
fn pruning_frees_the_space_and_leaves_no_text() {
    let sandbox = Sandbox::new();
    sandbox.run("live", "echo kept; gate");
    sandbox.log_of("old", "echo xyzzy; head -c 4000000 /dev/urandom | base64; echo xyzzy");
    let has_text = || database(&sandbox).windows(5).any(|bytes| bytes == b"xyzzy");
    assert!(has_text() && sandbox.json(&["ls", "--size"])[0]["bytes"].as_u64().unwrap() > 4_000_000);

    sandbox.error(2, &["prune"]);
    assert!(sandbox.error(2, &["prune", "--older-than", "30"]).contains("unit"));
    for age in ["1h", "1h30m", "30min", "6 Months"] {
        assert_eq!(sandbox.ok(&["prune", "--older-than", age]), "");
    }
    assert!(sandbox.ok(&["prune", "--older-than", "0s", "--dry-run"]).starts_with("would remove old ("));
    assert!(has_text());
    assert_eq!(sandbox.ok(&["prune", "--older-than", "0s"]).lines().count(), 1);
    assert!(!has_text() && database(&sandbox).len() < 1_000_000);
    assert_eq!(fs::read_dir(sandbox.home.join("recordings")).into_iter().flatten().count(), 0);
    assert_eq!(sandbox.ok(&["log"]), "live | kept\n");
}

#[test]
#[ignore = "needs unshare, and the right to make a user namespace"]
fn a_full_disk_holds_tasks_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let script = r#"
        mkdir "$MEDULLA_HOME"; mount -t tmpfs -o size=64m,mode=700 none "$MEDULLA_HOME"
        "$0" run -n old -- sh -c 'head -c 1000000 /dev/urandom | base64'; "$0" wait old
        "$0" run -n t -- sh -c 'echo 1; read _ <gate; seq 2 500000'; "$0" wait t --text 1
        ! cat /dev/zero >"$MEDULLA_HOME/filler" 2>/dev/null
        echo >gate
        "$0" wait t --timeout 1s 2>/dev/null || echo "held $?"
        "$0" ls 2>&1 | grep -o 'nearly full'
        "$0" log t -n 1 >/dev/null
        "$0" rm old
        rm "$MEDULLA_HOME/filler"
        "$0" wait t --timeout 120s; "$0" log t"#;
    let mut unshare = Command::new("unshare");
    unshare.args(["-rm", "sh", "-ec", script]).arg(&sandbox.program);
    let output = succeed(unshare.env_clear().envs(sandbox.env()).current_dir(sandbox.path()));
    assert!(output == format!("old\nt\n1\nheld 124\nnearly full\n{}", numbers(1..=500_000)), "{output:.200}");
}
