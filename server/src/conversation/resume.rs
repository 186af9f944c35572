//! The command that continues an agent's conversation: the one that started it, with its flags, but
//! without its first prompt or its choice of session.

use std::ffi::OsString;
use std::path::Path;

/// What must be known of an agent's command line to tell a flag's value from a prompt. Any flag that
/// is not named here takes one value.
struct Syntax {
    program: &'static str,
    resume: &'static str,
    switches: &'static str,
    /// The flags that take every word up to the next flag.
    lists: &'static str,
    /// The flags that choose or begin a session.
    spent: &'static str,
    /// The words that make it run once and leave, so that there is nothing to continue.
    batch: &'static str,
}

const CLAUDE: Syntax = Syntax {
    program: "claude",
    resume: "--resume",
    switches: "-c --continue --fork-session --allow-account-switch --allow-dangerously-skip-permissions \
        --ax-screen-reader --bare --brief --chrome --no-chrome --dangerously-skip-permissions \
        --disable-slash-commands --exclude-dynamic-system-prompt-sections --ide --restricted --safe-mode \
        --strict-mcp-config --verbose",
    lists: "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file \
        --mcp-config --tools",
    spent: "-c --continue -r --resume --fork-session --session-id --from-pr --teleport",
    batch: "-p --print",
};

const CODEX: Syntax = Syntax {
    program: "codex",
    resume: "resume",
    switches: "--last --all --include-non-interactive --strict-config --oss --approve-for-me --full-auto \
        --yolo --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --worktree \
        --search --no-alt-screen --no-daemon",
    lists: "-i --image",
    spent: "--last --all --include-non-interactive -i --image --worktree",
    batch: "exec e review",
};

/// Whether a command line has an agent's name in it, as `sh -c 'cd src && claude'` does.
pub fn names_agent(command: &[String]) -> bool {
    let mut words = command.iter().flat_map(|word| word.split([' ', ';', '&', '\n']));
    words.any(|word| {
        Path::new(word).file_name().is_some_and(|name| name == CLAUDE.program || name == CODEX.program)
    })
}

/// `command`, changed to continue the session in `file`. There is none if the command does not itself
/// name the agent, as when that was started from a shell.
pub fn continuing(command: &[OsString], file: &Path) -> Option<Vec<OsString>> {
    let stem = file.file_stem()?.to_str()?;
    let (syntax, session) = match stem.strip_prefix("rollout-") {
        Some(rest) => (CODEX, rest.get(rest.len().checked_sub(36)?..)?),
        None => (CLAUDE, stem),
    };
    let at = command
        .iter()
        .position(|word| Path::new(word).file_name().is_some_and(|name| name == syntax.program))?;
    let (launcher, mut words) = (&command[..=at], command[at + 1..].iter().peekable());
    let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    if launcher.iter().any(|word| is_flag(word) && word.as_encoded_bytes().ends_with(b"c")) {
        return None; // A shell's -c, which would not pass further arguments on.
    }
    let mut resuming = [launcher, &[syntax.resume.into(), session.into()]].concat();
    while let Some(word) = words.next().filter(|word| *word != "--") {
        let text = word.to_string_lossy();
        let (name, has_value) = text.split_once('=').map_or((&*text, false), |(name, _)| (name, true));
        let is_in = |list: &str| list.split_whitespace().any(|known| known == name);
        if is_in(syntax.batch) {
            return None;
        } else if is_flag(word) {
            let most = if has_value || is_in(syntax.switches) {
                0
            } else if is_in(syntax.lists) {
                usize::MAX
            } else {
                1
            };
            let values = std::iter::from_fn(|| words.next_if(|word| !is_flag(word))).take(most);
            resuming.extend(std::iter::once(word).chain(values).filter(|_| !is_in(syntax.spent)).cloned());
        }
    }
    Some(resuming)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_stay_and_the_prompt_goes() {
        let id = "01234567-89ab-cdef-0123-456789abcdef";
        let rollout = format!("rollout-2027-01-02T12-00-00-{id}.jsonl");
        for (command, file, expected) in [
            ("claude --model opus --verbose fix", "S.jsonl", "claude --resume S --model opus --verbose"),
            (
                "env A=1 /bin/claude fix -r old --add-dir a b",
                "S.jsonl",
                "env A=1 /bin/claude --resume S --add-dir a b",
            ),
            ("claude -c --model=opus fix --session-id=x -- -y", "S.jsonl", "claude --resume S --model=opus"),
            ("codex resume --last -c a=b -i a.png -m big fix", &rollout, "codex resume ID -c a=b -m big"),
            ("claude -p fix", "S.jsonl", ""),
            ("codex exec fix", &rollout, ""),
            ("bash -lc claude", "S.jsonl", ""),
            ("claude", &rollout, ""),
        ] {
            let command: Vec<_> = command.split(' ').map(OsString::from).collect();
            let resuming = continuing(&command, file.as_ref()).unwrap_or_default().join(" ".as_ref());
            assert_eq!(resuming, &*expected.replace("ID", id));
        }
    }
}
