//! The input queue, taken through time without waiting.

use std::time::Duration;

use medulla_model::input::Key;
use medulla_model::screen::Modes;
use tokio::time::Instant;

use super::queue::{InputQueue, Step};
use super::submission::{Precondition, Scene, Submission, Untyped};
use crate::keeper::protocol::Receipt;
use crate::state::Activity::{self, Idle, Waiting, Working};
use crate::state::{InputBox, Touch};
use crate::task::life::Life;
use crate::task::life::tests::{SECOND, agent};

fn message(id: u64, text: &str) -> Submission {
    Submission { id, text: text.to_owned().try_into().ok(), keys: vec![Key::ENTER], precondition: None }
}

fn key(id: u64, name: &str) -> Submission {
    Submission { id, text: None, keys: vec![name.parse().unwrap()], precondition: None }
}

fn typed(id: u64, bytes: &str) -> Option<Step> {
    Some(Step::Type(id, bytes.into()))
}

fn refused(id: u64, why: Untyped) -> Option<Step> {
    Some(Step::Answer(id, Err(why)))
}

/// An agent and its queue.
struct Rig {
    queue: InputQueue,
    life: Life,
    now: Instant,
}

impl Rig {
    fn new(activity: Activity) -> Self {
        let now = Instant::now();
        Self { queue: InputQueue::new(false, Vec::new(), now), life: Life::of_agent(activity, now), now }
    }

    fn parked() -> Self {
        let mut rig = Self::new(Idle);
        rig.life.program_parked(rig.now);
        rig
    }

    fn wake_to(&mut self, activity: Activity) {
        self.life.program_started(8, self.now);
        self.life.show(&agent(activity), self.now);
    }

    fn push(&mut self, submission: Submission) {
        self.queue.push(submission, &self.life, self.now).unwrap();
    }

    fn scene(&self, activity: Activity) -> Scene {
        Scene {
            began: self.now,
            is_current: true,
            verdict: agent(activity),
            modes: Modes::default(),
            reads_lines: false,
        }
    }

    fn see(&mut self, scene: &Scene) -> Option<Step> {
        self.queue.advance(scene, &self.life, self.now)
    }

    /// The step after some time, in which the task has shown what is believed of it. The keeper takes what is typed.
    fn after(&mut self, time: Duration) -> Option<Step> {
        self.now += time;
        let step = self.see(&self.scene(self.life.verdict().activity));
        if let Some(Step::Type(id, _)) = step {
            assert_eq!(self.queue.receive(id, Receipt::Taken, self.now), Some(Step::Answer(id, Ok(()))));
        }
        step
    }
}

#[test]
fn submissions_go_in_once_each_in_order_and_not_before_the_last_receipt() {
    let mut rig = Rig::new(Working);
    for submission in [key(1, "a"), key(2, "b"), key(1, "a")] {
        rig.push(submission);
    }
    assert_eq!(rig.see(&rig.scene(Working)), typed(1, "a"));
    rig.push(key(1, "a"));
    assert_eq!(rig.see(&rig.scene(Working)), None);
    assert_eq!(rig.queue.receive(2, Receipt::Taken, rig.now), None);
    assert_eq!(rig.queue.unconfirmed(), typed(1, "a"));
    rig.queue.receive(1, Receipt::Taken, rig.now);
    assert_eq!([rig.after(SECOND), rig.after(SECOND)], [typed(2, "b"), None]);
    assert!(rig.queue.is_empty());
}

#[test]
fn an_agent_has_time_to_take_in_each_message_and_longer_to_begin_its_turn() {
    for (activity, gap) in [(Working, 300), (Idle, 1000)] {
        let mut rig = Rig::new(activity);
        rig.push(message(1, "one"));
        rig.push(message(2, "two"));
        assert_eq!(rig.after(Duration::ZERO), typed(1, "one\r"));
        rig.life.sent_input(Touch::Submitted, rig.now, false);
        assert_eq!(rig.after(Duration::from_millis(gap - 1)), None);
        assert_eq!(rig.after(Duration::from_millis(1)), typed(2, "two\r"));
    }
}

#[test]
fn a_starting_agent_takes_keys_but_no_message() {
    let mut rig = Rig::new(Working);
    rig.queue.saw_agent_unready(rig.now);
    rig.push(key(1, "y"));
    rig.push(message(2, "hello"));
    assert_eq!([rig.after(Duration::ZERO), rig.after(Duration::ZERO)], [typed(1, "y"), None]);
}

#[test]
fn the_look_decides_and_not_the_published_state() {
    let mut rig = Rig::new(Idle);
    rig.push(message(1, "hello"));
    assert_eq!(rig.see(&rig.scene(Waiting)), refused(1, Untyped::Dialog("Allow?".into())));
    rig.push(message(2, &"x".repeat(4096)));
    assert_eq!(rig.see(&Scene { reads_lines: true, ..rig.scene(Idle) }), refused(2, Untyped::LongLine(4096)));
}

#[test]
fn a_look_from_before_a_submission_or_a_key_is_out_of_date() {
    let mut rig = Rig::new(Idle);
    let early = rig.scene(Idle);
    rig.now += SECOND;
    rig.push(key(1, "a"));
    assert_eq!(rig.see(&early), None);

    let overtaken = rig.scene(Idle);
    rig.now += SECOND;
    rig.queue.person_typed(b"\r", rig.now);
    assert_eq!([rig.see(&overtaken), rig.after(Duration::ZERO)], [None, typed(1, "a")]);
}

#[test]
fn a_precondition_is_checked_as_it_is_typed() {
    let summary = |id| Submission { precondition: Some(Precondition::BetweenTurns), ..message(id, "done") };
    let mut rig = Rig::new(Idle);
    rig.push(summary(1));
    assert_eq!(rig.see(&rig.scene(Working)), refused(1, Untyped::Unmet));
    rig.push(summary(2));
    rig.queue.person_typed(b"half a", rig.now);
    assert_eq!(rig.after(3600 * SECOND), refused(2, Untyped::Unmet));
    rig.queue.person_typed(b"\x15", rig.now);
    rig.push(summary(3));
    assert_eq!(rig.after(SECOND), typed(3, "done\r"));
}

#[test]
fn no_message_joins_a_persons_draft() {
    let mut rig = Rig::new(Idle);
    rig.queue.person_typed("né".as_bytes(), rig.now);
    for id in [1, 2] {
        rig.push(message(id, "commit"));
        assert_eq!(rig.after(SECOND), refused(id, Untyped::Draft));
        rig.queue.person_typed(b"\x7f", rig.now);
    }
    rig.push(Submission { keys: Vec::new(), ..message(3, "half") });
    rig.push(message(4, " more"));
    assert_eq!([rig.after(SECOND), rig.after(SECOND)], [typed(3, "half"), typed(4, " more\r")]);
}

#[test]
fn a_draft_is_whatever_any_sender_has_typed_and_not_submitted() {
    let mut rig = Rig::new(Idle);
    rig.queue.person_typed(b"half", rig.now);
    assert!(rig.queue.has_draft());
    rig.push(key(1, "enter"));
    rig.after(SECOND);
    assert!(!rig.queue.has_draft());
    rig.push(Submission { keys: Vec::new(), ..message(2, "half") });
    rig.after(SECOND);
    assert!(rig.queue.has_draft());
    rig.queue.draft_was_taken();
    assert!(!rig.queue.has_draft());
}

#[test]
fn held_messages_outlast_their_senders_and_dialogs_which_keys_can_answer() {
    let mut rig = Rig::parked();
    rig.push(message(1, "one"));
    rig.push(message(2, "two"));
    assert!(rig.queue.wants_waking());
    assert_eq!(rig.queue.hold("it did not start").len(), 2);
    rig.queue.withdraw(1);
    assert!(!rig.queue.wants_waking());

    rig.wake_to(Waiting);
    rig.push(message(3, "three"));
    rig.push(key(4, "y"));
    assert_eq!(rig.after(SECOND), refused(3, Untyped::Dialog("Allow?".into())));
    assert_eq!([rig.after(SECOND), rig.after(SECOND)], [typed(4, "y"), None]);

    rig.life.show(&agent(Idle), rig.now);
    assert_eq!(rig.after(SECOND), typed(1, "one\r"));
    rig.now += SECOND;
    assert_eq!(rig.see(&rig.scene(Waiting)), None);
    rig.life.show(&agent(Working), rig.now);
    assert_eq!(rig.after(SECOND), typed(2, "two\r"));
}

#[test]
fn what_the_keeper_finds_dormant_waits_for_the_wake_in_its_place() {
    let mut rig = Rig::new(Idle);
    rig.push(message(1, "one"));
    rig.push(message(2, "two"));
    rig.see(&rig.scene(Idle));
    assert_eq!(rig.queue.receive(1, Receipt::Dormant, rig.now), None);
    rig.life.program_parked(rig.now);
    assert!(rig.queue.wants_waking() && rig.after(SECOND).is_none());
    rig.wake_to(Idle);
    assert_eq!([rig.after(SECOND), rig.after(SECOND)], [typed(1, "one\r"), typed(2, "two\r")]);
}

#[test]
fn only_so_many_wait_and_one_whose_sender_has_gone_makes_room() {
    let mut rig = Rig::parked();
    (1..=16).for_each(|id| rig.push(message(id, "hello")));
    assert_eq!(rig.queue.push(message(17, "hello"), &rig.life, rig.now), Err(Untyped::TooMany));
    rig.queue.withdraw(1);
    rig.push(message(17, "hello"));
    rig.wake_to(Idle);
    assert_eq!(rig.after(SECOND), typed(2, "hello\r"));
}

#[test]
fn a_queue_that_does_not_move_tells_each_sender_what_became_of_theirs() {
    let mut rig = Rig::new(Idle);
    rig.push(key(1, "a"));
    rig.push(key(2, "b"));
    rig.now += SECOND;
    rig.see(&rig.scene(Idle));
    assert_eq!(rig.queue.give_up_at(), Some(rig.now + 60 * SECOND));
    let answers = [refused(2, Untyped::NeverReady).unwrap(), refused(1, Untyped::Unconfirmed).unwrap()];
    assert_eq!(rig.queue.give_up(), answers);

    let mut rig = Rig::parked();
    rig.push(message(1, "one"));
    assert!(matches!(rig.queue.give_up()[..], [Step::Answer(1, Err(Untyped::Held(_)))]));
    rig.wake_to(Idle);
    assert_eq!(rig.after(SECOND), typed(1, "one\r"));
}

#[test]
fn only_bare_keys_go_in_ahead_of_a_backlog_of_output() {
    let mut rig = Rig::new(Working);
    rig.push(key(1, "ctrl-c"));
    rig.push(message(2, "hello"));
    let lagging = Scene { is_current: false, ..rig.scene(Working) };
    assert_eq!(rig.see(&lagging), typed(1, "\x03"));
    rig.queue.receive(1, Receipt::Taken, rig.now);
    rig.now += SECOND;
    assert_eq!(rig.see(&Scene { began: rig.now, ..lagging }), None);
    assert_eq!(rig.after(SECOND), typed(2, "hello\r"));
}

#[test]
fn a_message_for_which_there_is_no_room_still_wakes_the_task() {
    let mut rig = Rig::parked();
    (1..=16).for_each(|id| rig.push(message(id, "kept")));
    rig.queue.hold("it is broken");
    assert!(!rig.queue.wants_waking());
    assert_eq!(rig.queue.push(message(17, "more"), &rig.life, rig.now), Err(Untyped::TooMany));
    assert!(rig.queue.wants_waking());
    rig.queue.hold("it is still broken");
    assert!(!rig.queue.wants_waking());
}

/// What a message to an agent leads to, as its input box shows each draft for so many milliseconds.
fn delivery(name: &str, drafts: &[(&str, u64)]) -> Vec<Result<String, Untyped>> {
    let (mut rig, mut steps) = (Rig::new(Idle), Vec::new());
    rig.push(message(1, "hello there"));
    for draft in drafts.iter().flat_map(|&(draft, time)| std::iter::repeat_n(draft, time as usize / 50)) {
        rig.now += Duration::from_millis(50);
        let mut scene = rig.scene(if draft == "(dialog)" { Waiting } else { Idle });
        scene.modes.bracketed_paste = true;
        scene.verdict.agent = crate::agents::named(name);
        scene.verdict.input_box = Some(InputBox { draft: draft.into(), mode: None });
        match rig.see(&scene) {
            Some(Step::Type(id, bytes)) => {
                assert_eq!(rig.queue.receive(id, Receipt::Taken, rig.now), None);
                steps.push(Ok(bytes));
            }
            Some(Step::Answer(_, outcome)) => steps.push(outcome.map(|()| "delivered".into())),
            None => {}
        }
    }
    steps
}

const PASTE: &str = "\x1b[200~hello there\x1b[201~";

#[test]
fn an_agent_that_needs_it_gets_enter_only_once_it_shows_the_paste() {
    let ok = |text: &str| Ok(text.to_owned());
    assert_eq!(delivery("gemini", &[("", 5000)]), [ok(PASTE)]);
    assert_eq!(
        delivery("gemini", &[("", 5000), ("hello there", 500), ("", 500)]),
        [ok(PASTE), ok("\r"), ok("delivered")]
    );
    assert_eq!(delivery("gemini", &[("", 20_000)]), [ok(PASTE), Err(Untyped::NotShown)]);
    assert_eq!(
        delivery("gemini", &[("", 100), ("(dialog)", 500)]),
        [ok(PASTE), Err(Untyped::Unsubmitted("a dialog has opened"))]
    );
}

#[test]
fn enter_is_pressed_again_while_the_message_stays_in_the_box_but_not_on_what_a_person_has_typed() {
    let ok = |text: &str| Ok(text.to_owned());
    let first = ok(&format!("{PASTE}\r"));
    assert_eq!(delivery("claude", &[("", 50), ("something else", 5000)]), [first.clone(), ok("delivered")]);
    assert_eq!(
        delivery("claude", &[("", 50), ("hello there", 2000), ("", 500)]),
        [first, ok("\r"), ok("delivered")]
    );
    let ignored = delivery("claude", &[("", 50), ("hello there", 20_000)]);
    assert_eq!((ignored.len(), &ignored[5]), (6, &Err(Untyped::Unsubmitted("it does not take Enter"))));
}

#[test]
fn a_space_keeps_an_agent_from_completing_the_last_word() {
    let rig = Rig::new(Idle);
    let mut scene = rig.scene(Idle);
    scene.verdict.agent = crate::agents::named("gemini");
    let typed = ["read @hel", "C:\\", "me@host"].map(|text| message(1, text).encode_text(&scene).unwrap());
    assert_eq!(typed, ["read @hel ", "C:\\ ", "me@host"]);
}
