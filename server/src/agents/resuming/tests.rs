//! Command lines, and what continues them.

use std::fs;

use serde_json::json;

use super::*;
use crate::agents::named;

/// An agent's past, in which it was told `fix` and `fix the bug` and showed no mode.
fn past() -> Past {
    Past { prompts: vec!["fix\n".into(), "fix the bug\n".into()], origin: "/".into(), ..Past::default() }
}

fn continued(agent: &str, command: &str, past: &Past) -> String {
    let command: Vec<OsString> = shlex::split(command).unwrap().into_iter().map(OsString::from).collect();
    let session = Session { file: "unread".into(), id: "ID".into() };
    let again = || match Launch::find(named(agent).unwrap(), &command)? {
        Some(launch) if launch.is_batch() => Ok("a batch job".into()),
        Some(launch) => Ok(launch.again(past, Some(&session))?.join(" ".as_ref()).into_string().unwrap()),
        None => anyhow::Ok("unnamed".to_owned()),
    };
    again().unwrap_or("refused".into())
}

#[test]
fn flags_stay_and_the_prompt_goes() {
    for (agent, command, expected) in [
        ("claude", "claude --model opus --verbose other", "claude --resume ID --model opus --verbose"),
        (
            "claude",
            "env A=1 /bin/claude fix -r old --add-dir a b",
            "env A=1 /bin/claude --resume ID --add-dir a b",
        ),
        ("claude", "claude -c --model=opus fix --session-id=x -- -y", "claude --resume ID --model=opus"),
        ("claude", "claude -w name --agent fix", "claude --resume ID --agent fix"),
        ("claude", "taskset -c 0,1 claude fix", "taskset -c 0,1 claude --resume ID"),
        ("claude", "sudo -u claude claude fix", "sudo -u claude claude --resume ID"),
        ("claude", "npx @anthropic-ai/claude-code@2 fix", "npx @anthropic-ai/claude-code@2 --resume ID"),
        ("codex", "codex resume --last -c a=b -i a.png -mbig fix", "codex resume ID -c a=b -mbig"),
        ("gemini", "gemini -e one fix the bug", "gemini --resume ID --approval-mode default -e one"),
        (
            "copilot",
            "copilot -ifix --deny-tool a b",
            "copilot --resume=ID --mode interactive --deny-tool a b",
        ),
        ("opencode", "opencode . --prompt=fix -m a/b", "opencode --session ID -m a/b"),
        ("pi", "pi -nt @notes.md fix -e x.ts", "pi --session ID -nt -e x.ts"),
        (
            "claude",
            "npx -y @anthropic-ai/claude-code 'fix src/claude'",
            "npx -y @anthropic-ai/claude-code --resume ID",
        ),
        (
            "claude",
            "env -i /bin/claude --add-dir src/claude",
            "env -i /bin/claude --resume ID --add-dir src/claude",
        ),
        ("claude", "flock /x/claude claude fix", "flock /x/claude claude --resume ID"),
        ("claude", "bash -c claude", "bash -c claude --resume ID"),
        ("claude", "sh -c 'cd a && /bin/claude'", "sh -c cd a && /bin/claude --resume ID"),
        ("claude", "bash -euo pipefail -c 'claude fix'", "bash -euo pipefail -c claude --resume ID"),
        ("claude", "sh -c 'ls src/claude && ./start'", "unnamed"),
        ("claude", "claude -p fix", "a batch job"),
        ("codex", "codex -m big exec fix", "a batch job"),
        ("codex", "codex -p exec", "codex resume ID -p exec"),
        ("codex", "./start-agent fix", "unnamed"),
    ] {
        assert_eq!(continued(agent, command, &past()), expected);
    }
}

#[test]
fn after_an_unknown_flag_the_conversation_says_what_the_prompt_was() {
    for (arguments, expected) in [
        ("--init fix", "--init"),
        ("--new 'fix  the bug' --model a", "--model a --new"),
        ("--new fix the bug", "--new"),
        ("--new value fix", "--new value"),
        ("--new=fix --other=value", "--other=value"),
        ("--new /tmp", "--new /tmp"),
        ("--new '/not-recorded now' x", "--new=/not-recorded now --new=x"),
    ] {
        assert_eq!(
            continued("claude", &format!("claude {arguments}"), &past()),
            format!("claude --resume ID {expected}")
        );
    }
    assert_eq!(continued("claude", "claude -z 'not recorded'", &past()), "refused");
    assert_eq!(continued("claude", "claude --new word", &Past::default()), "claude --resume ID --new=word");
}

#[test]
fn a_value_that_a_message_mentions_is_kept() {
    let past = Past { prompts: vec!["why Bash(git-push-with-force:*)".into()], ..past() };
    for flags in ["--disallowedTools=", "--disallowedTools Edit ", "--new "] {
        let command = format!("claude {flags}'Bash(git-push-with-force:*)'");
        assert!(
            continued("claude", &command, &past).ends_with(&format!("{flags}Bash(git-push-with-force:*)"))
        );
    }
}

#[test]
fn a_script_is_changed_where_it_runs_the_agent_or_not_at_all() {
    for (script, expected) in [
        (
            "cd 'a b' && claude --model \"$M\" 'fix; it'; echo over",
            "cd 'a b' && claude --resume ID --model \"$M\"; echo over",
        ),
        ("echo claude; A=1 exec claude \"$(cat \"my prompt\")\"", "echo claude; A=1 exec claude --resume ID"),
        ("claude --new \"$TEXT\"", "claude --resume ID --new=\"$TEXT\""),
    ] {
        let command = format!("sh -c {}", shlex::try_quote(script).unwrap());
        assert_eq!(continued("claude", &command, &past()), format!("sh -c {expected}"));
    }
    for script in [
        "echo fix | claude",
        "claude <prompt",
        "claude $WORDS",
        "claude \"$@\"",
        "claude a; claude b",
        "while :; do claude; done",
    ] {
        assert_eq!(continued("claude", &format!("bash -lc '{script}'"), &past()), "refused", "{script}");
    }
    let is_alone = |script: &str| {
        Launch::find(named("pi").unwrap(), &["sh", "-c", script].map(OsString::from))
            .unwrap()
            .unwrap()
            .is_alone()
    };
    assert!(
        is_alone("cd src; export A=1; pi")
            && !is_alone("git reset --hard && pi")
            && !is_alone("cd $(mktemp -d); pi")
    );
}

#[test]
fn an_agent_gets_the_mode_that_it_last_showed() {
    for (command, mode, expected) in [
        ("claude --permission-mode acceptEdits", "plan mode", "--resume ID --permission-mode plan"),
        ("claude", "manual mode", "--resume ID --permission-mode default"),
        (
            "claude --dangerously-skip-permissions",
            "accept edits",
            "--resume ID --permission-mode acceptEdits --allow-dangerously-skip-permissions",
        ),
        ("gemini -y", "Shift+Tab", "--resume ID --approval-mode default"),
        ("gemini -y", "YOLO", "--resume ID --approval-mode yolo"),
        ("opencode --auto --agent build", "Plan", "--session ID --agent plan"),
        ("opencode --auto --agent myAgent", "MyAgent auto", "--session ID --auto --agent myAgent"),
        ("copilot --yolo --autopilot", "Plan · Manual Approval", "--resume=ID --mode plan"),
        ("copilot --yolo", "Interactive · Allow All", "--resume=ID --mode interactive --yolo"),
    ] {
        let (agent, past) = (command.split(' ').next().unwrap(), Past { mode: Some(mode.into()), ..past() });
        assert_eq!(continued(agent, command, &past), format!("{agent} {expected}"));
    }
}

#[test]
fn codex_gets_the_sandbox_and_the_directory_that_it_last_recorded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let past = Past { session: Some(Session { file: file.path().into(), id: "ID".into() }), ..past() };
    let everywhere = json!({"path": {"value": {"kind": "root"}}, "access": "read"});
    let place = |access| json!({"path": {"path": "/tree"}, "access": access});
    for (grants, expected) in [
        (json!([everywhere]), "--ask-for-approval on-request --sandbox read-only"),
        (json!([everywhere, place("write")]), "--ask-for-approval on-request --sandbox workspace-write"),
        (json!([everywhere, place("deny")]), "--ask-for-approval on-request"),
        (json!(null), "--yolo"),
    ] {
        let profile = json!({"file_system": {"entries": grants}});
        let settings =
            json!({"cwd": "/tree", "approval_policy": "on-request", "permission_profile": profile});
        fs::write(
            &file,
            json!({"payload": {"type": "thread_settings_applied", "thread_settings": settings}}).to_string(),
        )
        .unwrap();
        assert_eq!(
            continued("codex", "codex --yolo --worktree", &past),
            format!("codex resume ID --cd /tree {expected}")
        );
    }
}

#[test]
fn an_agent_that_has_moved_starts_where_it_was_with_its_paths_intact() {
    let at = |directory: &str| Past { origin: "/usr".into(), directory: Some(directory.into()), ..past() };
    let moved = r#"/bin/sh -c cd "$0" && exec "$@" /dev pi --session ID -e /usr/bin/env"#;
    assert_eq!(continued("pi", "pi -e bin/env", &at("/dev")), moved);
    assert_eq!(continued("pi", "sh -c 'cd ..; pi'", &at("/dev")), "sh -c cd ..; cd /dev && pi --session ID");
    let paths = continued("claude", "claude --add-dir lib --settings=./bin/env --model bin", &at("/dev"));
    assert!(paths.ends_with("--add-dir /usr/lib --settings=/usr/./bin/env --model bin"), "{paths}");
    assert_eq!(continued("pi", "pi", &at("/usr")), "pi --session ID");
    assert_eq!(continued("pi", "pi", &at("/nowhere")), "refused");
}
