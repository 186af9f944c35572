//! The `notify` command runs in order for each task, and no task waits for another.

use std::fs;

use crate::support::*;

/// A noisy task's commands hang until there is a file named `go`.
const CONFIG: &str = r#"notify = ["sh", "-c", '''
    [ "$MEDULLA_EVENT" = notification ] || exit 0
    echo "${MEDULLA_TEXT#?}" >>~/"$MEDULLA_NAME"
    while [ "$MEDULLA_NAME" = noisy ] && [ ! -e ~/go ]; do sleep .1; done
''']"#;

#[test]
fn a_backlog_delays_no_other_task_and_outlives_a_crash() {
    let sandbox = Sandbox::new();
    fs::create_dir(&sandbox.home).unwrap();
    fs::write(sandbox.home.join("config.toml"), CONFIG).unwrap();
    let told = |name| fs::read_to_string(sandbox.path().join(name)).unwrap_or_default();
    sandbox.log_of("noisy", r#"printf '\e]9;#%s\a' $(seq 40)"#);
    sandbox.log_of("asking", r#"printf '\e]9;#may I?\a'"#);
    until_contains("may I?", || told("asking"));

    // With this many hanging no more start, so the crash is not at the instant of a start.
    assert_eq!(until_contains("8\n", || told("noisy")), numbers(1..=8));
    sandbox.crash_server();
    fs::write(sandbox.path().join("go"), "").unwrap();
    sandbox.ok(&["ls"]);
    assert_eq!(until_contains("40\n", || told("noisy")), numbers(1..=40));
    assert_eq!(told("asking"), "may I?\n");
}
