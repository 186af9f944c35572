//! What the page sends.

use medulla_model::codec::named;
use medulla_model::protocol::calls::*;
use medulla_model::protocol::{Request, Subscribe};
use medulla_model::transcript::{Follow, Stream};
use serde_json::{Value, json};

use crate::{TASK, hex};

/// Numbers at each change of width, in either encoding.
const WIDTHS: [u64; 12] =
    [0, 127, 128, 250, 251, 255, 256, 0xffff, 0x1_0000, 0xffff_ffff, 0x1_0000_0000, (1 << 53) - 1];

pub fn sealed_query() -> SealedQuery {
    SealedQuery { task: TASK, stream: Stream::Output, from: 1, before: Some(300), since: 2, until: 70_000 }
}

pub fn envelopes() -> Vec<Value> {
    let mut requests = vec![
        Request::Subscribe(Subscribe { task: TASK, max_fps: 300, resync: true }),
        Request::Unsubscribe(TASK),
        Request::call(300, &Find { name: "build".into() }),
        Request::Cancel(300),
    ];
    requests.extend(WIDTHS.map(|seq| Request::Ack { task: TASK, seq }));
    requests.iter().map(|request| json!({ "request": hex(&request.encode()), "value": request })).collect()
}

pub fn queries() -> Vec<Value> {
    let (stream, follow) = (Stream::Conversation, Some(Follow { holding: vec![(TASK, 4); 16] }));
    let mut vectors = vec![
        query(GrantQuery {}),
        query(RosterQuery { seen: None }),
        query(RosterQuery { seen: Some(u32::MAX) }),
        query(sealed_query()),
        query(ChangesQuery { task: Some(TASK), since: 9, stream: Some(stream), last: None, follow }),
    ];
    vectors.extend(
        ["端末 2".into(), "x".repeat(31), "x".repeat(32), "x".repeat(256)].map(|name| query(Find { name })),
    );
    vectors.extend(WIDTHS.map(|since| query(SnapshotQuery { task: TASK, stream, since, last: Some(500) })));
    vectors
}

fn query<C: Call>(call: C) -> Value {
    json!({ "call": C::NAME, "query": hex(&named::encode(&call)), "value": call })
}
