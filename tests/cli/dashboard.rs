//! The dashboard, on a real pty.

use nix::sys::signal::Signal;

use crate::support::*;

const ASK: &str = r#"read -rp "Deploy now? [y/N] " answer; echo "got $answer"; gate"#;

fn open(sandbox: &Sandbox, cols: u16, rows: u16) -> Viewer {
    let viewer = Viewer::start(sandbox, &[], cols, rows);
    viewer.until_text("? keys");
    viewer
}

#[track_caller]
fn until_before(viewer: &Viewer, first: &str, second: &str) {
    until(|| match viewer.text() {
        text if text.find(first).is_some_and(|at| text[at..].contains(second)) => Ok(()),
        text => Err(format!("for {first:?} above {second:?} in\n{text}")),
    });
}

#[test]
fn a_task_can_be_started_answered_shared_and_killed() {
    let sandbox = Sandbox::new();
    let mut viewer = open(&sandbox, 80, 24);
    viewer.until_text("medulla run -- COMMAND");
    viewer.press("ncat\r");
    viewer.until_text("›cat");
    viewer.press("mhello there\r");
    until_before(&viewer, "│hello there", "│hello there");
    viewer.press("sy");
    viewer.until_text("http://127.0.0.1");
    assert!(viewer.output().contains("\x1b]52;c;aHR0cDov"));
    viewer.press(" x");
    viewer.until_text("Kill cat? y/N");
    viewer.press("n?");
    viewer.until_text("several screens at once");
    assert!(sandbox.task("cat")["exit_code"].is_null());
    viewer.press(" xy");
    viewer.until_text("transcript ─");
    assert_eq!(sandbox.task("cat")["state"], "exited");
    viewer.press("q");
    assert_eq!((viewer.exit_status(), viewer.is_restored()), (0, true));
}

#[test]
fn a_password_is_not_shown_and_a_new_task_is_selected() {
    let sandbox = Sandbox::new();
    sandbox.run("login", r#"read -rsp "Password: " x; echo "length ${#x}"; gate"#);
    let mut viewer = open(&sandbox, 80, 24);
    viewer.until_text("1 waiting");
    viewer.press("mhunter2");
    viewer.until_text("to login: •••••••");
    viewer.press("\r");
    viewer.until_text("length 7");
    viewer.press("nsleep 600\r");
    viewer.until_text("›sleep");
}

#[test]
fn the_selection_stays_on_its_task_when_another_starts_to_wait() {
    let sandbox = Sandbox::new();
    sandbox.run("deploy", &format!("gate; {ASK}"));
    sandbox.run("build", "echo compiling; sleep 1000");
    let mut viewer = open(&sandbox, 80, 24);
    viewer.press("/buil\r");
    viewer.until_text("compiling");
    viewer.press("\x1b");
    viewer.until_text(" deploy");
    sandbox.open_gate();
    until_before(&viewer, "Deploy now? [y/N]", "›build");
    assert!(viewer.until_text("1 waiting").contains("compiling"));

    // A click on the first row, then a turn of work in that task.
    viewer.press("\x1b[<0;4;2M\x1b[<0;4;2m");
    viewer.until_text("›deploy");
    viewer.press("i");
    viewer.until_text("detaches");
    viewer.press("y\r");
    viewer.until_text("got y");
    viewer.press("\x1c");
    viewer.until_text("│got y");
}

#[test]
fn children_stand_under_their_parent_and_an_ended_task_shows_its_transcript() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "parent",
        &format!("{} run -n child -- sh -c 'seq 500; exit 3'; gate", sandbox.program.display()),
    );
    sandbox.until_shown("parent", "child");
    assert_eq!(sandbox.wait("child"), 3);
    let mut viewer = open(&sandbox, 80, 24);
    until_before(&viewer, "›parent", "└ child");
    viewer.press("j");
    assert!(viewer.until_text("│500").contains("exited 3"));
    viewer.press(&"\x1b[5~".repeat(3));
    viewer.until_text("│450");
}

#[test]
fn the_grid_is_live_and_outlasts_the_server() {
    let sandbox = Sandbox::new();
    ["a", "b", "c"]
        .iter()
        .for_each(|name| sandbox.run(name, &format!("echo {name}1; gate; echo {name}2; sleep 1000")));
    let mut viewer = open(&sandbox, 80, 24);
    viewer.press("g");
    ["a1", "b1", "c1"].iter().for_each(|text| _ = viewer.until_text(text));
    sandbox.crash_server();
    for count in 1..=3 {
        sandbox.open_gate();
        let shown = || ["a2", "b2", "c2"].iter().filter(|text| viewer.text().contains(*text)).count();
        until(|| (shown() == count).then_some(()).ok_or(viewer.text()));
    }
}

#[test]
fn it_fits_a_phone_and_honours_no_color() {
    let mut sandbox = Sandbox::new();
    sandbox.set("NO_COLOR", "1");
    sandbox.run("deploy", &format!(r#"printf "\e[31mcareful\e[m\n"; {ASK}"#));
    let viewer = open(&sandbox, 36, 20);
    until_before(&viewer, "1 waiting", "careful");
    let screen = viewer.screen();
    let cells = (0..20).flat_map(|row| (0..36).map(move |column| (row, column)));
    assert!(
        cells
            .map(|(row, column)| screen.cell(row, column).unwrap().fgcolor())
            .all(|c| c == vt100::Color::Default)
    );

    for (cols, rows) in [(2, 2), (100, 3), (120, 40)] {
        viewer.resize(cols, rows);
    }
    viewer.until_text("g grid");
}

#[test]
fn an_attach_from_it_is_suspended_and_ended_together_with_it() {
    let mut sandbox = Sandbox::new();
    sandbox.run("t", "echo hello; gate");
    let medulla = std::mem::replace(&mut sandbox.program, "bash".into());
    sandbox.set("PS1", "ready> ");
    let mut shell = Viewer::start(&sandbox, &["--norc"], 80, 24);
    shell.press(&format!("{}\r", medulla.display()));
    shell.until_text("│hello");
    shell.press("\r");
    shell.until_text("read-only");
    shell.press("\x1a");
    until_before(&shell, "Stopped", "ready>");
    shell.press("fg; echo status $?\r");
    shell.until_text("read-only");

    signal(sandbox.processes("/medulla")[0], Signal::SIGTERM);
    shell.until_text("status 143");
    assert!(!shell.screen().alternate_screen() && sandbox.processes("attach t").is_empty());
}
