//! The laws of `medulla.screen.v1`, on seeded random screens.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use medulla_model::codec;
use medulla_model::screen::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const GLYPHS: [(&str, bool); 8] = [
    (" ", false),
    (" ", false),
    ("a", false),
    ("é", false),
    ("e\u{301}", false),
    ("日", true),
    ("本", true),
    ("👩‍🔬", true),
];

fn styles() -> [Style; 3] {
    [
        Style::PLAIN,
        Style { attributes: Attributes::DIM | Attributes::INVERSE, ..Style::PLAIN },
        Style { fg: Color::Rgb(1, 2, 3), link: Link::new("https://example.com"), ..Style::PLAIN },
    ]
}

/// Indexes into `GLYPHS` and `styles`.
type Sketch = Vec<(usize, usize)>;

#[derive(Clone, Debug)]
enum Edit {
    Write(usize, Sketch),
    Touch(usize, usize, usize),
    Rotate(usize, usize),
    Resize(u16, u16),
    Cursor(u16, u16),
    Title(String),
}

fn edit() -> impl Strategy<Value = Edit> {
    let sketch = prop::collection::vec((0..GLYPHS.len(), prop_oneof![5 => Just(0), 1 => 0..3usize]), 0..30);
    prop_oneof![
        6 => (0..12usize, sketch).prop_map(|(row, sketch)| Edit::Write(row, sketch)),
        6 => (0..12usize, 0..30usize, 0..GLYPHS.len()).prop_map(|(row, at, glyph)| Edit::Touch(row, at, glyph)),
        3 => (0..12usize, 1..12usize).prop_map(|(top, by)| Edit::Rotate(top, by)),
        1 => (2..40u16, 1..12u16).prop_map(|(cols, rows)| Edit::Resize(cols, rows)),
        1 => (0..12u16, 0..40u16).prop_map(|(row, col)| Edit::Cursor(row, col)),
        1 => "[a-c]{0,3}".prop_map(Edit::Title),
    ]
}

/// The screens that a task goes through, one for each group of edits.
fn history() -> impl Strategy<Value = Vec<Arc<Screen>>> {
    prop::collection::vec(prop::collection::vec(edit(), 1..6), 1..30).prop_map(|steps| {
        let mut sketches = vec![Sketch::new(); 12];
        let mut screen = Screen::blank(Size::new(30, 8).unwrap());
        let mut step = |edits: Vec<Edit>| {
            for edit in edits {
                match edit {
                    Edit::Write(row, sketch) => sketches[row] = sketch,
                    Edit::Touch(row, at, glyph) => {
                        sketches[row].get_mut(at).into_iter().for_each(|c| c.0 = glyph)
                    }
                    Edit::Rotate(top, by) => sketches[top..].rotate_left(by % (12 - top)),
                    Edit::Resize(cols, rows) => screen.size = Size::new(cols, rows).unwrap(),
                    Edit::Cursor(row, col) => screen.cursor = Cursor { row, col, visible: true, shape: 2 },
                    Edit::Title(title) => screen.title = title,
                }
            }
            let size = screen.size;
            screen.rows = sketches[..size.rows().into()].iter().map(|sketch| draw(sketch, size)).collect();
            screen.cursor.row %= size.rows();
            screen.cursor.col %= size.cols();
            Arc::new(screen.clone())
        };
        steps.into_iter().map(&mut step).collect()
    })
}

fn draw(sketch: &Sketch, size: Size) -> Arc<Row> {
    let (styles, mut width) = (styles(), 0);
    let glyphs = sketch.iter().map(|&(glyph, style)| Glyph {
        text: GLYPHS[glyph].0,
        wide: GLYPHS[glyph].1,
        style: &styles[style],
    });
    let fits = |glyph: &Glyph| {
        width += glyph.width();
        width <= size.cols().into()
    };
    Arc::new(glyphs.take_while(fits).collect())
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    None,
    Drop,
    Duplicate,
    Delay,
    LoseReply,
}

/// A sender and a replica with a bad link between them.
struct BadLink {
    sender: Sender,
    replica: Replica,
    epoch: u32,
    delayed: VecDeque<Frame>,
}

impl BadLink {
    fn carry(&mut self, frame: Frame, fault: Fault) {
        let arrivals = match fault {
            Fault::None | Fault::LoseReply => [Some(frame), self.delayed.pop_front()],
            Fault::Duplicate => [Some(frame.clone()), Some(frame)],
            Fault::Drop => return,
            Fault::Delay => return self.delayed.push_back(frame),
        };
        for frame in arrivals.into_iter().flatten() {
            match (self.replica.receive(&frame).unwrap(), fault) {
                (_, Fault::LoseReply) | (Received::Ignored, _) => {}
                (Received::Applied, _) => self.sender.ack(frame.seq),
                (Received::Resync, _) => {
                    self.epoch += 1;
                    self.sender.resync(self.epoch);
                }
            }
        }
    }

    fn tick(&mut self, screen: &Arc<Screen>, now: Duration, fault: Fault) {
        let due = |at: Option<Duration>| at.is_some_and(|at| at <= now);
        let mut frame =
            due(self.sender.ready_at()).then(|| self.sender.frame(&mut screen.clone().into(), now)).flatten();
        if due(self.sender.probe_at()) {
            frame = self.sender.probe(now);
        }
        frame.into_iter().for_each(|frame| self.carry(frame, fault));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn applying_a_diff_gives_the_new_screen(screens in history()) {
        for (old, new) in screens.iter().zip(&screens[1..]).chain(screens.iter().zip(screens.iter().rev())) {
            let patch: Patch = codec::decode(&codec::encode(&diff(Some(old), new))).unwrap();
            prop_assert_eq!(&patch.apply(Some(old)).unwrap(), &**new);
            prop_assert_eq!(patch.is_empty(), old == new);
        }
    }

    #[test]
    fn a_viewer_on_a_bad_link_shows_only_real_screens_and_converges(
        screens in history(),
        faults in prop::collection::vec(prop::sample::select(
            &[Fault::None, Fault::None, Fault::Drop, Fault::Duplicate, Fault::Delay, Fault::LoseReply][..]), 30),
    ) {
        let mut link =
            BadLink { sender: Sender::new(0, 50), replica: Replica::default(), epoch: 0, delayed: VecDeque::new() };
        for (step, (screen, fault)) in screens.iter().zip(faults).enumerate() {
            link.tick(screen, Duration::from_millis(100) * step as u32, fault);
            prop_assert!(link.replica.screen().is_none_or(|shown| screens[..=step].iter().any(|s| **s == *shown)));
        }
        let last = screens.last().unwrap();
        (3..15).for_each(|second| link.tick(last, Duration::from_secs(second), Fault::None));
        prop_assert_eq!(link.replica.screen(), Some(&**last));
    }

    #[test]
    fn a_damaged_patch_is_refused_or_stays_on_the_screen(
        screens in history(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut bytes = codec::encode(&diff(Some(&screens[0]), screens.last().unwrap()));
        damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        if let Ok(Ok(screen)) = codec::decode::<Patch>(&bytes).map(|patch| patch.apply(Some(&screens[0]))) {
            for row in &screen.rows {
                prop_assert!(row.width() <= screen.size.cols().into() && !row.text().contains(char::is_control));
            }
        }
    }
}

fn text_screen(lines: impl IntoIterator<Item = String>) -> Arc<Screen> {
    let mut screen = Screen::blank(Size::new(80, 24).unwrap());
    for (row, line) in screen.rows.iter_mut().zip(lines) {
        *row = Arc::new(line.split_inclusive(|_| true).map(|text| Glyph { text, ..Glyph::BLANK }).collect());
    }
    Arc::new(screen)
}

fn log_from(first: u32) -> Arc<Screen> {
    text_screen((first..first + 24).map(|line| format!("line {line} of a long and steady build log")))
}

#[test]
fn a_new_log_line_costs_one_row() {
    let patch = diff(Some(&log_from(1)), &log_from(2));
    assert_eq!(patch.scroll, Some(Scroll { from: 1, to: 0, count: 23 }));
    assert_eq!(patch.rows.len(), 1);
}

#[test]
fn a_small_change_costs_one_span() {
    let status = |seconds| text_screen([format!("Working on it ({seconds}s, esc to interrupt)")]);
    let patch = diff(Some(&status(1)), &status(2));
    let run = Run { style: Style::PLAIN, layout: Layout::Narrow, text: "2".into() };
    assert_eq!(patch.rows[0].spans, [Span { skip: 15, runs: vec![run] }]);
}

#[test]
fn frames_are_paced_by_rate_and_by_acks() {
    let mut sender = Sender::new(0, 10);
    assert_eq!(sender.ready_at(), Some(Duration::ZERO));
    sender.frame(&mut log_from(0).into(), Duration::from_secs(5)).unwrap();
    assert_eq!(sender.ready_at(), Some(Duration::from_millis(5100)));
    assert_eq!(sender.frame(&mut log_from(0).into(), Duration::from_secs(6)), None);
    let last = (1..10)
        .filter_map(|step| sender.frame(&mut log_from(step).into(), Duration::from_secs(7)))
        .last()
        .unwrap();
    assert_eq!(sender.ready_at(), None);
    sender.ack(last.seq);
    assert_eq!((sender.ready_at(), sender.probe_at()), (Some(Duration::from_millis(7100)), None));
}
