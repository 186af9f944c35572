//! However prompts come, go and repeat, and whoever answers through whatever crashes, no key reaches one that was not named.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, RwLock};
use std::thread::{scope, sleep};
use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;

use crate::prompts::MENU;
use crate::state::events;
use crate::support::*;

const ANSWERERS: usize = 3;

/// Each answerer chooses this for a prompt, so the keys that an asking got say which prompt they were meant for.
fn choice_for(id: &str) -> usize {
    usize::from_str_radix(id, 16).unwrap() % 4 + 1
}

/// Asks about few things, so that it often repeats itself, and notes the keys that each asking got.
fn asker(random: &mut Rng, askings: usize) -> String {
    let subjects: Vec<_> =
        (0..askings).map(|_| ["build", "build", "'build ~/src'", "line"][random.usize(..4)]).collect();
    format!(
        r#"{MENU} trap '[ "$subject" = line ] || draw' WINCH
        for subject in {}; do
            if [ "$subject" = line ]; then
                stty sane; printf '\e[H\e[2J'; read -rp "Which? " keys; [ "$keys" = x ] && keys=withdrawn
            else
                menu "Delete $subject?" a b c d || keys+=withdrawn
            fi
            echo "$subject:$keys" >>askings
        done"#,
        subjects.join(" ")
    )
}

/// Mostly answers the newest prompt, and otherwise any that there has been.
fn keep_answering(
    sandbox: &Sandbox,
    mut random: Rng,
    known: &Mutex<Vec<Value>>,
    pause: &RwLock<()>,
    is_over: &AtomicBool,
) {
    while !is_over.load(Ordering::Relaxed) {
        let newest = sandbox.task("t")["prompt"].clone();
        let prompt = {
            let mut known = known.lock().unwrap();
            known.extend(Some(newest).filter(Value::is_object));
            if random.u8(..3) == 0 { random.choice(&*known).cloned() } else { known.last().cloned() }
        };
        sleep(Duration::from_millis(random.u64(..400)));
        let Some(prompt) = prompt else { continue };
        let id = prompt["id"].as_str().unwrap();
        let words =
            if prompt["kind"] == "text" { format!("--text={id}") } else { choice_for(id).to_string() };
        let _answering = pause.read().unwrap();
        sandbox.command(&["answer", "t", &words, "--to", id]).output().unwrap();
    }
}

fn run(seed: u64, askings: usize) {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(seed));
    sandbox.run("t", &format!("{}; stty sane; clear; sleep 600", asker(&mut random, askings)));
    let log = || fs::read_to_string(sandbox.path().join("askings")).unwrap_or_default();
    let terminal = Viewer::start(&sandbox, &["attach", "-i", "t"], 80, 25);
    terminal.until_shown("detaches");
    let (known, pause, is_over) = (Mutex::default(), RwLock::new(()), AtomicBool::new(false));
    scope(|threads| {
        for _ in 0..ANSWERERS {
            let random = random.fork();
            threads.spawn(|| keep_answering(&sandbox, random, &known, &pause, &is_over));
        }
        let began = std::time::Instant::now();
        while log().lines().count() < askings && began.elapsed() < DEADLINE * askings.div_ceil(20) as u32 {
            sleep(Duration::from_millis(random.u64(100..900)));
            match random.u8(..8) {
                0 => sandbox.crash_server(),
                // No guard can stop a program from swapping its dialog in the instant of a key, so nobody is answering.
                1 => {
                    let (_nobody, before) = (pause.write().unwrap(), log());
                    if let Some(kind) = sandbox.task("t")["prompt"]["kind"].as_str() {
                        let shows_line = sandbox.ok(&["screen", "t"]).contains("Which?");
                        let keys =
                            if shows_line { &["--key", "x", "--key", "enter"][..] } else { &["--key", "x"] };
                        sandbox.ok(&[&["send", "t"], keys].concat());
                        until(|| {
                            if log() == before && before.lines().count() < askings {
                                Err(kind)
                            } else {
                                Ok(())
                            }
                        });
                    }
                }
                _ => terminal.resize(random.u16(30..100), random.u16(10..30)),
            }
        }
        is_over.store(true, Ordering::Relaxed);
    });

    let (log, events) = (log(), events(&sandbox));
    assert_eq!(log.lines().count(), askings, "seed {seed}: {log}");
    let expected = |event: &Value| {
        let (id, text) = (event["prompt"]["id"].as_str().unwrap(), event["prompt"]["text"].as_str().unwrap());
        match text.strip_prefix("Delete ") {
            Some(subject) => format!("{}:{}", subject.trim_end_matches('?'), "B".repeat(choice_for(id) - 1)),
            None => format!("line:{id}"),
        }
    };
    let named: Vec<_> = events.iter().filter(|event| event["chosen"].is_array()).map(expected).collect();
    let answered: Vec<_> = log.lines().filter(|asking| !asking.ends_with(":withdrawn")).collect();
    assert_eq!(answered, named, "seed {seed}");
}

#[test]
fn no_key_reaches_a_prompt_that_was_not_named() {
    let (seeds, askings) =
        if std::env::var_os("MEDULLA_LONG_TESTS").is_some() { (0..8, 60) } else { (0..1, 25) };
    seeds.for_each(|seed| run(seed, askings));
}
