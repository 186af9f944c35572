//! What a later release may add to a transcript's blocks, which are otherwise compact.

use medulla_model::codec::{self, named};
use medulla_model::transcript::{Block, Kind, Message, MessageKind, Role, SealedPage};
use serde::Serialize;
use serde_bytes::ByteBuf;
use serde_json::{Value, json};

const OUTPUT: u32 = 0;
const MESSAGE: u32 = 3;

/// The fields of a block of one part, as they are on the wire.
fn block(kind: u32, text: &'static str, message: Option<Value>) -> impl Serialize {
    let message = message.map(|message| ByteBuf::from(named::encode(&message)));
    (7u64, kind, [1u64; 3], vec![(1u32, 5u64, 5u64)], text, false, message)
}

fn read(blocks: &[impl Serialize]) -> Result<Vec<Block>, codec::DecodeError> {
    #[derive(Serialize)]
    struct Page {
        blocks: ByteBuf,
    }
    let page = named::encode(&Page { blocks: codec::encode(&blocks).into() });
    named::decode::<SealedPage>(&page).map(|page| page.blocks)
}

#[test]
fn a_message_may_gain_fields_roles_and_kinds() {
    let later =
        json!({"cost": "c1", "id": "m", "role": "critic", "kind": {"image": {"width": 5}}, "failed": true});
    let blocks = read(&[block(MESSAGE, "one\n", Some(later)), block(OUTPUT, "two\n", None)]).unwrap();
    let expected = Message::new("m".into(), Role::Unknown, MessageKind::Unknown);
    assert_eq!((&blocks[0].message, blocks[1].text.as_str()), (&Some(expected), "two\n"));
}

#[test]
fn a_block_may_be_of_a_new_kind() {
    let blocks = read(&[block(9, "one\n", None), block(OUTPUT, "two\n", None)]).unwrap();
    assert_eq!([blocks[0].kind, blocks[1].kind], [Kind::Unknown, Kind::Output]);
    assert!(!Kind::Unknown.has_text());
}

#[test]
fn no_kind_of_block_may_command_a_terminal() {
    for kind in [OUTPUT, 9] {
        assert!(read(&[block(kind, "\x1b[2J\n", None)]).is_err());
    }
}
