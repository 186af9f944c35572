//! What this crate makes of some messages, written down for the browser viewer's tests to match.
//!
//! After changing a message, run this with `UPDATE_VECTORS=1` and commit the file.

use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use medulla_model::codec::{self, named};
use medulla_model::protocol::calls::{
    Find, FullFrame, GrantQuery, List, Roster, RosterQuery, ScreenQuery, TaskList, Wait,
};
use medulla_model::protocol::*;
use medulla_model::screen::*;
use medulla_model::share::{Grant, Scope};
use medulla_model::task::{Exit, State, TaskId, TaskInfo};
use medulla_model::time::Timestamp;
use medulla_model::transcript::*;
use serde_json::{Value, json};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/browser/vectors.jsonl");
const TASK: TaskId = TaskId(0xfedc_ba98_7654);
const NOW: Timestamp = Timestamp(1_800_000_000_123);

#[test]
fn the_committed_vectors_are_current() {
    let vectors = [vec![json!({ "version": VERSION })], requests(), replies(), sequences(), streams()];
    let text: String = vectors.iter().flatten().map(|vector| format!("{vector}\n")).collect();
    if env::var_os("UPDATE_VECTORS").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    assert!(fs::read_to_string(FILE).unwrap() == text, "{FILE} is stale; run this with UPDATE_VECTORS=1");
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn sealed_query() -> SealedQuery {
    SealedQuery { task: TASK, stream: Stream::Output, from: 1, before: Some(300), since: 2, until: 70_000 }
}

fn requests() -> Vec<Value> {
    let (stream, follow) = (Stream::Conversation, Some(Follow { holding: vec![(TASK, 4)] }));
    let queries = [
        Request::call(7, &List { all: true }),
        Request::call(7, &Find { name: "端末 2".into() }),
        Request::call(7, &ScreenQuery { task: TASK }),
        Request::call(7, &Wait { task: TASK }),
        Request::call(7, &SnapshotQuery { task: TASK, stream, since: 1, last: Some(500) }),
        Request::call(7, &sealed_query()),
        Request::call(
            7,
            &ChangesQuery { task: Some(TASK), since: 9, stream: Some(stream), last: None, follow },
        ),
        Request::call(7, &GrantQuery {}),
        Request::call(7, &RosterQuery { seen: Some(u32::MAX) }),
    ];
    let widths = [0, 250, 251, 0xffff, 0x1_0000, 0xffff_ffff, 0x1_0000_0000, (1 << 53) - 1];
    let requests = (widths.into_iter().map(|seq| Request::Ack { task: TASK, seq }))
        .chain([Request::Subscribe(Subscribe { task: TASK, max_fps: 300, resync: true })])
        .chain([Request::Unsubscribe(TASK)])
        .chain(queries);
    requests.map(|request| json!({ "request": hex(&request.encode()), "value": request })).collect()
}

fn task(state: State) -> TaskInfo {
    TaskInfo {
        id: TASK,
        name: "build".parse().unwrap(),
        state,
        state_since: NOW,
        question: (state == State::Waiting).then(|| "\u{feff}Go on?".into()),
        pid: Some(70_000),
        command: vec!["make".into(), "日本".into()],
        cwd: "/src".into(),
        size: Size::new(300, 24).unwrap(),
        parent: Some(TaskId(1)),
        created_at: Timestamp(5),
        rev: 6,
        watchers: None,
    }
}

fn lines(text: &str) -> Block {
    let stamp = |count, at| Stamp { count, created_at: Timestamp(at), updated_at: NOW };
    let (stamps, kind) = (vec![stamp(2, 1), stamp(1, 2)], Kind::Output);
    Block {
        task: TASK,
        kind,
        id: 10,
        seq: 20,
        rev: 30,
        stamps,
        text: text.into(),
        continues: true,
        message: None,
    }
}

fn message(role: Role, kind: MessageKind) -> Block {
    let (message, stamps) = (Some(Message { id: "m:1".into(), role, kind }), lines("").stamps.split_off(1));
    Block { kind: Kind::Message, id: 0, stamps, continues: false, message, ..lines("one\n\ntwo\n") }
}

/// Sound blocks, then unsound ones.
fn blocks() -> Vec<Block> {
    use MessageKind::*;
    let roles = [Role::User, Role::Assistant, Role::Tool, Role::System].into_iter().cycle();
    let kinds = [Text, Thinking, ToolCall, ToolResult, Command, Error, Plan, Summary, Notice];
    let mut blocks: Vec<_> = roles.zip(kinds).map(|(role, kind)| message(role, kind)).collect();
    blocks.extend(
        [Kind::Retracted, Kind::Removed, Kind::Message].map(|kind| Block { kind, ..lines("\n\n\n") }),
    );
    let texts =
        ["\x1b[0;4:3m£\t\x1b[0m", "\x1b[2J", "\x1b]52;c;aGk=\x07", "\r", "\u{9b}", "\x1b[", "\x7f", "\n"];
    blocks.extend(texts.map(|text| lines(&format!("a\n\n{text}\n"))));
    blocks.extend([lines("a\nb\nc\nd"), Block { kind: Kind::Output, ..message(Role::User, Text) }]);
    blocks
}

fn replies() -> Vec<Value> {
    use State::*;
    let states =
        [Starting, Working, Waiting, Idle, Exited(Exit::Code(255)), Exited(Exit::Signal(9)), Lost, Parked];
    let agent_spans = vec![AgentSpan { from: Timestamp(1), until: Some(NOW), first_message: 2 }];
    let progress = Progress { task: TASK, name: task(Idle).name, writing: Some(3), agent_spans };
    let on_screen = vec![lines("a\nb\nc\n")];
    let answers = [
        named::encode(&TaskList { tasks: states.map(task).into() }),
        named::encode(&task(Idle)),
        named::encode(&FullFrame { frame: Frame::single(&styled_screen()) }),
        named::encode(&Snapshot { on_screen, sealed: sealed_query(), progress: progress.clone() }),
        named::encode(&Changes { blocks: vec![], through: 1, head: 2, tasks: vec![progress] }),
        named::encode(&Grant { scope: Scope::All, expires_at: None }),
        named::encode(&Grant { scope: Scope::Only(vec![TASK]), expires_at: Some(NOW) }),
        named::encode(&Roster { version: 3, tasks: vec![task(Waiting)] }),
    ];
    let pages =
        blocks().into_iter().map(|block| named::encode(&SealedPage { blocks: vec![block], next: Some(9) }));
    let no = || Refusal::new(RefusalKind::Failed, "no");
    let replies = (answers.into_iter().chain(pages).map(|answer| Reply::Answer(300, answer))).chain([
        Reply::Refused(1, no()),
        Reply::Closed(Closed { task: TASK, refusal: no() }),
        Reply::Goodbye(no()),
    ]);
    replies.map(|reply| reply.encode()).chain(forgeries()).map(|bytes| reply_vector(&bytes)).collect()
}

/// Replies that the types here cannot express.
fn forgeries() -> Vec<Vec<u8>> {
    let replace = |reply: &Reply, old: &[u8], new: &[u8]| {
        let bytes = reply.encode();
        let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
        [&bytes[..at], new, &bytes[at + old.len()..]].concat()
    };
    let (status, frame) =
        (Reply::Status(task(State::Idle)), Reply::Frame(TASK, Frame::single(&styled_screen())));
    let names =
        ["", "-a", " a", "a\u{3000}", "a:b", "a/b", "a\n", "a\u{202e}", &"日".repeat(65), &"🙂".repeat(64)];
    let links = ["javascript:x", "https://a b", "https://é", "MAILTO:a", "http"];
    let sizes = [(1, 24), (1001, 24), (80, 0), (80, 501), (1000, 500)];
    let encode_size = named::encode::<(u16, u16)>;
    let huge = [253, 255, 255, 255, 255, 255, 255, 255, 127];
    let broken =
        [&[][..], &[99], &[4, 2, b'a'], &[4, 1, 0xff], &[4, 0, 0], &[&[3, 1, 0, 0], &huge[..]].concat()];
    (names.iter().map(|name| replace(&status, b"\xa5build", &named::encode(name))))
        .chain(links.iter().map(|link| replace(&frame, &codec::encode(&LINK), &codec::encode(link))))
        .chain(sizes.iter().map(|size| replace(&status, &encode_size(&(300, 24)), &encode_size(size))))
        .chain(broken.map(<[u8]>::to_vec))
        .collect()
}

/// A reply's bytes, and its value unless it must be refused.
fn reply_vector(bytes: &[u8]) -> Value {
    let value = Reply::decode(bytes).ok().flatten();
    let mut vector = json!({ "reply": hex(bytes), "value": value });
    if let Some(Reply::Answer(_, answer)) = &value
        && let Ok(page) = named::decode::<SealedPage>(answer)
    {
        let part = |part: Part| json!([part.seq, part.rev, part.created_at, part.text, part.continues]);
        vector["parts"] = page.blocks.iter().flat_map(Block::parts).map(part).collect();
    }
    vector
}

const LINK: &str = "https://example.com/?a=1";

fn styles() -> Vec<Style> {
    use Underline::*;
    let colors =
        [Color::Ansi(0), Color::Ansi(15), Color::Indexed(255), Color::Rgb(1, 2, 253), Color::Default];
    let styles = (0..5).zip([Single, Double, Curly, Dotted, Dashed]).map(|(index, underline)| Style {
        fg: colors[index],
        bg: colors[(index + 1) % 5],
        underline,
        underline_color: colors[2 + index % 3],
        ..Style::PLAIN
    });
    styles.chain(Attributes::all().iter().map(|attributes| Style { attributes, ..Style::PLAIN })).collect()
}

/// Each style, and the SGR sequence that stands for it in a transcript.
fn sequences() -> Vec<Value> {
    let vector = |style: Style| {
        let mut sgr = String::new();
        style.write_sgr(&mut sgr);
        json!({ "sgr": sgr, "style": style })
    };
    styles().into_iter().map(vector).collect()
}

fn styled_screen() -> Screen {
    let mut styles = styles();
    styles.push(Style { link: Link::new(LINK), ..Style::PLAIN });
    let row = styles.iter().map(|style| Glyph { text: "x", wide: false, style }).collect();
    Screen {
        rows: vec![Arc::new(row)],
        cursor: Cursor { row: 0, col: 3, visible: true, shape: 5 },
        title: "題".into(),
        modes: Modes { bracketed_paste: true, mouse_tracking: 1002, kitty_keyboard: 3, ..Modes::default() },
        ..Screen::blank(Size::new(20, 1).unwrap())
    }
}

/// A generator of its own, so that no dependency's upgrade changes the vectors.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// Scrolls the screen or changes some cells of one row.
fn edit(screen: &mut Screen, dice: &mut Dice) {
    const GLYPHS: [(&str, bool); 6] =
        [(" ", false), ("a", false), ("𝒂", false), ("e\u{301}", false), ("日", true), ("👩‍🔬", true)];
    let dim = Style { attributes: Attributes::DIM, ..Style::PLAIN };
    let row = dice.below(screen.rows.len());
    match dice.below(6) {
        0 => screen.rows.rotate_left(1),
        1 => screen.rows.rotate_right(1),
        _ => {
            let mut glyphs: Vec<_> = screen.rows[row].glyphs().collect();
            glyphs.resize(4 + dice.below(6), Glyph::BLANK);
            for _ in 0..3 {
                let ((text, wide), at) = (GLYPHS[dice.below(GLYPHS.len())], dice.below(glyphs.len()));
                glyphs[at] =
                    Glyph { text, wide, style: if dice.below(5) == 0 { &dim } else { &Style::PLAIN } };
            }
            screen.rows[row] = Arc::new(glyphs.into_iter().collect());
            screen.cursor.row = row as u16;
        }
    }
}

/// A sender's frames, of which some are lost and some come again later.
fn lossy_frames(seed: u64) -> Vec<Frame> {
    let (mut dice, mut sender) = (Dice(seed), Sender::new(1, 60));
    let (mut screen, mut frames) = (Screen::blank(Size::new(18, 4).unwrap()), Vec::<Frame>::new());
    for step in 1..=30 {
        edit(&mut screen, &mut dice);
        let frame = sender.frame(&mut Arc::new(screen.clone()).into(), Duration::ZERO);
        frames.extend(frame.filter(|_| step != 20));
        match step {
            10 | 25 => frames.push(frames[dice.below(frames.len())].clone()),
            23 => {
                frames.extend(sender.probe(Duration::ZERO));
                sender.resync(2);
            }
            _ => {}
        }
    }
    frames
}

/// Patches to a 4x2 screen that starts with a wide character, each at or past some limit.
fn borderline_patches() -> Vec<Patch> {
    let rows = |rows| Patch { rows, ..Patch::default() };
    let cut = |row, width| RowPatch { row, width, spans: vec![] };
    let write = |skip, layout, text: &str| {
        let runs = vec![Run { style: Style::PLAIN, layout, text: text.into() }];
        rows(vec![RowPatch { spans: vec![Span { skip, runs }], ..cut(0, 4) }])
    };
    let scroll = |from, to, count| Patch { scroll: Some(Scroll { from, to, count }), ..Patch::default() };
    let cursor =
        |row, col, shape| Patch { cursor: Some(Cursor { row, col, visible: true, shape }), ..rows(vec![]) };
    let title = |title: &str| Patch { title: Some(title.into()), ..Patch::default() };
    let patches = [
        vec![write(0, Layout::Wide, "日"), scroll(0, 1, 1), scroll(0, 1, 2), scroll(3, 0, 0)],
        vec![rows(vec![cut(1, 0), cut(0, 0)]), rows(vec![cut(1, 0), cut(1, 0)]), rows(vec![cut(2, 0)])],
        vec![rows(vec![cut(0, 5)]), rows(vec![cut(0, 1)]), rows(vec![cut(0, 4)])],
        vec![write(0, Layout::Narrow, "a"), write(1, Layout::Narrow, "a"), write(3, Layout::Wide, "日")],
        vec![
            write(2, Layout::Narrow, "abc"),
            write(2, Layout::Narrow, "\x1b"),
            write(2, Layout::Narrow, "\u{9b}"),
        ],
        [0, 24, 25].map(|count| write(2, Layout::NarrowCluster, &"é".repeat(count))).into(),
        vec![cursor(1, 3, 6), cursor(2, 0, 0), cursor(0, 4, 0), cursor(0, 0, 7)],
        vec![title("a\x07"), title(&"🙂".repeat(256)), title(&"🙂".repeat(257))],
    ];
    patches.concat()
}

fn streams() -> Vec<Value> {
    let patches = borderline_patches();
    let first = Patch { size: Size::new(4, 2).ok(), ..patches[0].clone() };
    let frame = |seq, base_seq, patch| Frame { epoch: 1, seq, base_seq, patch };
    let borderline =
        patches.into_iter().map(|patch| vec![frame(1, None, first.clone()), frame(2, Some(1), patch)]);
    let others = [vec![Frame::single(&styled_screen())], vec![frame(1, None, Patch::default())]];
    (1..=3).map(lossy_frames).chain(borderline).chain(others).flat_map(stream_vectors).collect()
}

/// What a new replica does about each frame in turn, and the screen that it then holds.
fn stream_vectors(frames: Vec<Frame>) -> Vec<Value> {
    let mut replica = Replica::default();
    let vector = |(index, frame): (usize, Frame)| {
        let outcome = replica.receive(&frame).map_or_else(|error| error.to_string(), |ok| format!("{ok:?}"));
        let screen = replica.screen().map(|screen| {
            let glyph = |glyph: Glyph| match *glyph.style == Style::PLAIN {
                true => json!([glyph.text, glyph.width()]),
                false => json!([glyph.text, glyph.width(), hex(&codec::encode(glyph.style))]),
            };
            let rows: Vec<Value> = screen.rows.iter().map(|row| row.glyphs().map(glyph).collect()).collect();
            json!({ "size": screen.size, "rows": rows, "cursor": screen.cursor, "title": screen.title })
        });
        json!({ "frame": hex(&codec::encode(&frame)), "first": index == 0, "outcome": outcome, "screen": screen })
    };
    frames.into_iter().enumerate().map(vector).collect()
}
