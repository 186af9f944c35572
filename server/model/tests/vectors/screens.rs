//! Styles, and streams of frames.

use std::sync::Arc;
use std::time::Duration;

use medulla_model::codec;
use medulla_model::screen::*;
use serde_json::{Value, json};

use crate::hex;

pub const LINK: &str = "https://example.com/?a=1";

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
pub fn sequences() -> Vec<Value> {
    let vector = |style: Style| {
        let mut sgr = String::new();
        style.write_sgr(&mut sgr);
        json!({ "sgr": sgr, "style": style })
    };
    styles().into_iter().map(vector).collect()
}

pub fn styled_screen() -> Screen {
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

pub fn streams() -> Vec<Value> {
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
