use std::time::Duration;

use medulla_model::protocol::Subscribe;
use medulla_model::screen::{Frame, Patch, Screen, Size};

use super::*;

const TASK: TaskId = TaskId(7);

fn connected() -> Exchange {
    let mut exchange = Exchange::default();
    exchange.connected();
    exchange
}

fn sent(exchange: &mut Exchange) -> Vec<Request> {
    exchange.take_outgoing().map(|message| Request::decode(&message).unwrap().unwrap()).collect()
}

fn call(exchange: &mut Exchange, id: CallId) -> oneshot::Receiver<Answered> {
    let (answer, answered) = oneshot::channel();
    exchange
        .run(DriverInput::Call { id, message: Request::call(id, &Ping {}).encode(), answer }, Instant::now());
    answered
}

fn watch_task(exchange: &mut Exchange) -> watch::Receiver<Latest> {
    let (watcher, latest) = watch::channel(Latest::default());
    exchange.run(DriverInput::Subscribe { task: TASK, max_fps: 30, watcher }, Instant::now());
    latest
}

fn subscribe(resync: bool) -> Request {
    Request::Subscribe(Subscribe { task: TASK, max_fps: 30, resync })
}

/// The first frame is a full one, and each later one is on the one before.
fn frame(seq: u64) -> Reply {
    let frame = match seq {
        1 => Frame { seq, ..Frame::single(&Screen::blank(Size::DEFAULT)) },
        _ => Frame { epoch: 0, seq, base_seq: Some(seq - 1), patch: Patch::default() },
    };
    Reply::Frame(TASK, frame)
}

#[test]
fn a_new_connection_is_put_only_the_calls_that_are_still_open() {
    let mut exchange = connected();
    let [mut first, _second, _third] = [1, 2, 3].map(|id| call(&mut exchange, id));
    exchange.receive(Reply::Answer(1, vec![9])).unwrap();
    exchange.run(DriverInput::Cancel(2), Instant::now());
    assert_eq!(first.try_recv(), Ok(Ok(vec![9])));
    assert_eq!(sent(&mut exchange).pop(), Some(Request::Cancel(2)));

    exchange.disconnected();
    exchange.connected();
    assert_eq!(sent(&mut exchange), [Request::call(3, &Ping {})]);
}

#[test]
fn keys_wait_for_the_next_connection_and_follow_their_attachment() {
    let attach = Keyboard::Attach(TASK, Size::DEFAULT);
    let key = |key: &str| Keyboard::Input { bytes: key.into(), is_typing: true };
    let mut exchange = connected();
    exchange.run(DriverInput::Keyboard(attach.clone()), Instant::now());
    exchange.run(DriverInput::Keyboard(key("a")), Instant::now());
    assert_eq!(sent(&mut exchange).len(), 2);

    exchange.disconnected();
    exchange.run(DriverInput::Keyboard(key("b")), Instant::now());
    assert_eq!(sent(&mut exchange), []);
    exchange.connected();
    assert_eq!(sent(&mut exchange), [Request::keyboard(&attach), Request::keyboard(&key("b"))]);
}

#[test]
fn only_what_is_drawn_is_acknowledged_and_every_third_frame_promptly() {
    let (mut exchange, now) = (connected(), Instant::now());
    let _latest = watch_task(&mut exchange);
    for seq in 1..=5 {
        exchange.receive(frame(seq)).unwrap();
    }
    assert_eq!((sent(&mut exchange), exchange.ack_due()), (vec![subscribe(false)], None));

    let soon = now + Duration::from_millis(10);
    exchange.run(DriverInput::Drawn { task: TASK, seq: 1 }, now);
    assert!(exchange.ack_due() > Some(soon));
    exchange.run(DriverInput::Drawn { task: TASK, seq: 4 }, now);
    exchange.acknowledge(soon);
    assert_eq!((sent(&mut exchange), exchange.ack_due()), (vec![Request::Ack { task: TASK, seq: 4 }], None));
}

#[test]
fn a_gap_starts_the_stream_over_and_so_does_a_new_connection() {
    let mut exchange = connected();
    let latest = watch_task(&mut exchange);
    for seq in [1, 2, 4] {
        exchange.receive(frame(seq)).unwrap();
    }
    assert_eq!((sent(&mut exchange), latest.borrow().seq), (vec![subscribe(false), subscribe(true)], 2));

    exchange.disconnected();
    exchange.connected();
    exchange.receive(frame(1)).unwrap();
    assert_eq!((sent(&mut exchange), latest.borrow().seq), (vec![subscribe(false)], 1));
}

#[test]
fn watchers_of_one_task_share_a_stream_until_the_last_has_gone() {
    let mut exchange = connected();
    let first = watch_task(&mut exchange);
    exchange.receive(frame(1)).unwrap();
    let second = watch_task(&mut exchange);
    assert!(second.borrow().screen.is_some());
    sent(&mut exchange);

    for (watcher, expected) in [(first, vec![]), (second, vec![Request::Unsubscribe(TASK)])] {
        drop(watcher);
        exchange.run(DriverInput::Unsubscribe(TASK), Instant::now());
        assert_eq!(sent(&mut exchange), expected);
    }
    assert!(!exchange.is_waiting());
}
