//! The man pages and completions in the repository are the ones that the binary writes, and their examples run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::support::*;

const STALE: &str = "stale; run scripts/generate";

fn files(directory: &Path) -> BTreeMap<OsString, String> {
    let pages = some_paths(directory, "").into_iter();
    pages.map(|page| (page.file_name().unwrap().into(), fs::read_to_string(page).unwrap())).collect()
}

#[test]
fn man_pages_are_current() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["generate", "man", "man"]);
    let pages = files(&sandbox.path().join("man"));
    assert!(pages == files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("man")), "{STALE}");
}

#[test]
fn every_commands_example_runs_as_written_in_a_new_home() {
    for page in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("man")).keys() {
        let (mut sandbox, page) = (Sandbox::new(), page.to_str().unwrap());
        let verbs: Vec<_> = page.trim_end_matches(".1").split('-').skip(1).chain(["--help"]).collect();
        let help = sandbox.ok(&verbs);
        let example = help.split_once("\nExample:\n").expect(page).1.split("\n\n").next().unwrap();

        let directory = sandbox.program.parent().unwrap().display().to_string();
        sandbox.set("PATH", &format!("{directory}:{}", std::env::var("PATH").unwrap()));
        sandbox.program = "/bin/sh".into();
        let mut shell = Viewer::start(&sandbox, &["-ec", &example.replace(":8080", ":0")], 80, 25);
        if example.contains("medulla relay") {
            shell.until_text("Listening");
            continue;
        } else if example.contains("medulla attach") || example.contains("medulla replay") {
            shell.until_text("q leaves");
            shell.press("q");
        }
        assert_eq!(shell.exit_status(), 0, "{example}\n{}", shell.text());
    }
}

#[test]
fn the_help_describes_every_verb() {
    let help = Sandbox::new().ok(&["--help"]);
    let verbs = help.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap();
    assert!(verbs.contains("attach"), "{help}");
    assert!(verbs.lines().all(|verb| verb.split_whitespace().count() > 2), "{help}");
}

#[test]
fn completions_are_current() {
    let (sandbox, directory) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("completions"));
    for (shell, file) in [("bash", "medulla.bash"), ("zsh", "_medulla"), ("fish", "medulla.fish")] {
        assert!(
            sandbox.ok(&["generate", "completions", shell])
                == fs::read_to_string(directory.join(file)).unwrap(),
            "{STALE}"
        );
    }
}
