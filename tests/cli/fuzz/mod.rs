//! Damaged copies of every call in the table, and of what a real server answers.

mod samples;

use std::cell::RefCell;

use medulla_damage::damage;
use medulla_model::protocol::calls::Ping;
use medulla_model::protocol::{CallId, Reply, Request, Right};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::support::*;

/// A call that waits is ended when its id comes round again.
const IDS: CallId = 64;

#[test]
fn a_damaged_call_or_answer_is_refused_or_reads_back() {
    let samples = samples::of_every_call(&Sandbox::new());
    let outcome = TestRunner::new(medulla_damage::config()).run(&damage(), |damage| {
        for sample in &samples {
            for body in [&sample.arguments, &sample.answer] {
                if let Some(read) = (body.reread)(&damage.to(&*body.bytes)) {
                    prop_assert_eq!((body.reread)(&read), Some(read), "{}", sample.name);
                }
            }
        }
        Ok(())
    });
    outcome.unwrap();
}

/// The owner's calls are left out, since a damaged one could run anything.
#[test]
fn a_damaged_question_costs_the_server_only_that_question() {
    let sandbox = Sandbox::new();
    let mut samples = samples::of_every_call(&sandbox);
    samples.retain(|sample| sample.right == Right::Watch);
    let (server, transcripts) = (sandbox.pids(), sandbox.ok(&["log", "--json"]));
    let (peer, ids) = (RefCell::new(Peer::owner(&sandbox)), RefCell::new((0..IDS).cycle()));

    let cases = (any::<Index>(), damage());
    let outcome = TestRunner::new(medulla_damage::config()).run(&cases, |(index, damage)| {
        let (mut peer, sample) = (peer.borrow_mut(), index.get(&samples));
        let id = ids.borrow_mut().next().unwrap();
        let arguments = damage.to(&*sample.arguments.bytes);
        peer.send(Request::Call { id, name: sample.name.into(), arguments }.encode());
        peer.send(Request::call(IDS, &Ping {}).encode());
        loop {
            match peer.recv() {
                Reply::Answer(IDS, _) => return Ok(()),
                Reply::Answer(..) | Reply::Refused(..IDS, _) => {}
                other => prop_assert!(false, "{other:?}"),
            }
        }
    });
    outcome.unwrap();

    assert_eq!((sandbox.pids(), sandbox.ok(&["log", "--json"])), (server, transcripts));
    let log = std::fs::read_to_string(sandbox.home.join("server.log")).unwrap();
    assert!(!log.contains("panicked"), "{log}");
}
