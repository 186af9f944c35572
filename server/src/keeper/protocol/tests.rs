use medulla_model::codec;
use medulla_model::control::{Invocation, Send};
use medulla_model::screen::Size;

use super::*;

const TASK: TaskId = TaskId(7);

fn program() -> Box<Program> {
    let (command, env) = (vec!["sh".into()], vec![("A".into(), "1".into())]);
    let limits = [("open files".into(), vec![9, 10])].into();
    Box::new(Invocation { command, cwd: "/".into(), env, umask: 18, limits, size: Size::DEFAULT }.into())
}

fn held() -> HeldInput {
    let keys = ["ctrl-c", "up", "f5"].map(|key| key.parse().unwrap()).into();
    Send { id: 1, task: TASK, text: String::from("hi").try_into().ok(), keys }.into()
}

fn hex(messages: &impl Serialize) -> String {
    codec::encode(messages).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A keeper of the first release speaks these bytes for as long as its tasks run.
#[test]
fn the_messages_are_those_of_the_first_release() {
    let directives = [
        Directive::Consumed(1),
        Directive::Answer(2, vec![3]),
        Directive::Input(Some(4), vec![5]),
        Directive::Resize(Size::DEFAULT.into()),
        Directive::Kill,
        Directive::Park,
        Directive::Wake(vec!["sh".into()]),
    ];
    let to_keeper = [
        ToKeeper::Hello("m".into()),
        ToKeeper::Spawn(TASK, program(), 1),
        ToKeeper::Hold(held().into()),
        ToKeeper::Release(TASK, 1),
        ToKeeper::Draft(TASK, true),
        ToKeeper::Quit,
    ];
    let from_keeper = [
        FromKeeper::Inventory(Inventory {
            pid: 1,
            journal_ends: [(TASK, 2)].into(),
            held: vec![held()],
            drafts: vec![TASK],
        }),
        FromKeeper::Appended(TASK, 1),
        FromKeeper::Failed(TASK, "no".into()),
        FromKeeper::Receipt(TASK, 1, Receipt::Full),
        FromKeeper::Receipt(TASK, 1, Receipt::Dormant),
    ];
    let messages = (directives.map(|directive| ToKeeper::Task(TASK, directive)), to_keeper, from_keeper);
    let released = "0207000102070102010302070201040105020703781e02070402070502070601000273680000016d01070100027368\
                    00012f010001410001311209781e010301070102686903006304014100020f000407010507010600010107020101\
                    070102686903006304014100020f0001070107010207026e6f0307010103070102";
    assert_eq!((PROTOCOL.version, &*hex(&messages)), (1, released));
}

#[test]
fn the_messages_of_the_second_level_stay_as_they_are() {
    let (name, parent) = (Some("n".to_owned()), Some(TaskId(8)));
    let particulars = Particulars { name: name.clone(), parent, limits: [("l".into(), vec![-1])].into() };
    let to_keeper = [
        ToKeeper::Level(2),
        ToKeeper::Start(TASK, program(), 1, particulars.into()),
        ToKeeper::MoveTo("m".into()),
    ];
    let Program { command, cwd, size, .. } = *program();
    let binary = codec::decode(&[3, 4]).unwrap();
    let from_keeper = [
        FromKeeper::Introduction(Introduction { level: 2, release: "r".into(), binary }.into()),
        FromKeeper::Kept(Kept { id: TASK, name, parent, command, cwd, size, pid: Some(9) }.into()),
        FromKeeper::Held(held().into()),
        FromKeeper::Shortfall(TASK, "a".into()),
        FromKeeper::Survivors(TASK, "b".into()),
        FromKeeper::Stayed("c".into()),
    ];
    let pinned = "07020807010002736800012f010001410001311209781e011c83a46e616d65a16ea6706172656e7408a66c696d\
                  69747381a16c91ff0900016d042983a56c6576656c02a772656c65617365a172a662696e61727982a664657669\
                  636503a5696e6f646504054987a2696407a46e616d65a16ea6706172656e7408a7636f6d6d616e649181a4556e\
                  6978927368a363776481a4556e6978912fa473697a6582a4636f6c7378a4726f77731ea3706964090601070102\
                  686903006304014100020f000707016108070162090163";
    assert_eq!(hex(&(to_keeper, from_keeper)), pinned);
}

#[test]
fn held_input_comes_back_as_it_was_sent() {
    assert_eq!(HeldInput::from(Send::try_from(held()).unwrap()), held());
}

#[test]
fn a_named_struct_may_gain_and_lack_optional_fields() {
    #[derive(Serialize)]
    struct Later {
        limits: Limits,
        colour: &'static str,
        name: &'static str,
    }
    #[derive(Serialize, Deserialize)]
    struct Carried<T: Serialize>(
        #[serde(with = "named", bound(deserialize = "T: serde::de::DeserializeOwned"))] T,
    );

    let bytes = codec::encode(&Carried(Later { limits: Limits::new(), colour: "red", name: "build" }));
    let Carried::<Particulars>(read) = codec::decode(&bytes).unwrap();
    assert_eq!((read.name.as_deref(), read.parent), (Some("build"), None));
}
