//! What a server and its clients say to each other.

use medulla_damage::damage;
use medulla_model::codec::named;
use medulla_model::control::Send;
use medulla_model::input::Key;
use medulla_model::protocol::Reply;
use medulla_model::screen::{Frame, Modes, Replica};
use medulla_model::task::TaskId;
use proptest::prelude::*;

use super::terminal::terminal;
use crate::emulator::tests::steps;

proptest! {
    #![proptest_config(medulla_damage::config())]

    #[test]
    fn a_damaged_frame_is_refused_or_paints_only_text(steps in steps(), damage in damage()) {
        let reply = Reply::Frame(TaskId(1), Frame::single(&terminal(&steps).screen())).encode();
        let mut replica = Replica::default();
        if let Ok(Some(Reply::Frame(_, frame))) = Reply::decode(&damage.to(reply)) && replica.receive(&frame).is_ok() {
            let mut rows = replica.screen().into_iter().flat_map(|screen| &screen.rows);
            prop_assert!(rows.all(|row| !row.text().contains(char::is_control)));
        }
    }

    #[test]
    fn a_damaged_message_cannot_end_its_paste(damage in damage()) {
        // One changed byte away from the end of a paste.
        let text = String::from("fix x[201~ the tests").try_into().ok();
        let send = Send { id: 1, task: TaskId(1), text, keys: vec![Key::ENTER] };
        let Ok(send) = named::decode::<Send>(&damage.to(named::encode(&send))) else {
            return Ok(());
        };
        let modes = Modes { bracketed_paste: true, ..Modes::default() };
        prop_assert!(send.keys.iter().all(|key| key.encode(&modes) != Some(String::new())));
        if let Some(paste) = send.text.map(|text| text.encode(&modes)).filter(|paste| !paste.is_empty()) {
            let inside = paste.strip_prefix("\x1b[200~").and_then(|rest| rest.strip_suffix("\x1b[201~"));
            prop_assert!(inside.is_some_and(|inside| !inside.contains(['\x1b', '\u{9b}'])), "{paste:?}");
        }
    }
}
