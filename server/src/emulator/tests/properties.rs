//! Laws that hold for any output, checked on seeded random programs.

use medulla_model::screen::diff;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[derive(Clone)]
pub enum Step {
    Output(Vec<u8>),
    Resize(u16, u16),
}

impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Output(bytes) => write!(f, "\"{}\"", bytes.escape_ascii()),
            Self::Resize(cols, rows) => write!(f, "{cols}x{rows}"),
        }
    }
}

impl Step {
    pub fn apply(&self, emulator: &mut Emulator) {
        match self {
            Self::Output(bytes) => emulator.feed(bytes, Timestamp(1)),
            Self::Resize(cols, rows) => emulator.resize(Size::new(*cols, *rows).unwrap(), Timestamp(1)),
        }
    }
}

pub fn steps() -> impl Strategy<Value = Vec<Step>> {
    let text =
        |pattern: &str| proptest::string::string_regex(pattern).unwrap().prop_map(|s| Step::Output(s.into()));
    let step = prop_oneof![
        12 => text("[a-c ]{1,14}"),
        10 => text("\r\n"),
        4 => text("(日|я|e\u{301}|❤\u{fe0f}|👩\u{200d}🔬|🇳|\u{200d}){1,4}"),
        4 => text("[\r\n\t\x08\x0e\x0f]"),
        8 => text("\x1b\\[[0-4]?[@A-GIJKLMPSTXZbdg]"),
        3 => text("\x1b\\[[1-6];[1-9][Hr]|\x1b\\[[Hr]"),
        3 => text("\x1b\\[(0|1|2|4:3|7|31|44|38;5;9|58;2;1;2;3)m"),
        2 => text("\x1b\\[(4|20|\\?(1|6|7|12|25|47|1000|1006|1048|1049|2004))[hl]"),
        2 => text("\x1b([78DEHMc=]|[()][0B]|\\[[<>=][1-7]u|\\[2[23]t|\\[[0-6] q|\\[!p|\\[6n|\\[\\?u)"),
        1 => text("\x1b\\](2;t[a-c]|8;;(https://[a-c])?|4;1;#102030|4;1;\\?)(\x07|\x1b\\\\)|\x1b_x\x1b\\\\"),
        1 => prop::collection::vec(any::<u8>(), 1..4).prop_map(Step::Output),
        1 => (2..16u16, 1..8u16).prop_map(|(cols, rows)| Step::Resize(cols, rows)),
    ];
    prop::collection::vec(step, 0..120)
}

/// All that can be seen of a terminal after `steps`, with `between` run after each piece of output.
fn outcome(steps: &[Step], piece: usize, between: impl Fn(&mut Bench)) -> (String, Arc<Screen>, String) {
    let (mut bench, mut answers) = (Bench::new(10, 5), String::new());
    for step in steps {
        let pieces = match step {
            Step::Output(bytes) => bytes.chunks(piece).map(|piece| Step::Output(piece.into())).collect(),
            resize => vec![resize.clone()],
        };
        for piece in pieces {
            piece.apply(&mut bench.emulator);
            answers += &bench.answers();
            between(&mut bench);
        }
    }
    (bench.styled_log(), bench.emulator.screen(), answers)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn how_reads_fall_changes_nothing(steps in steps(), piece in 1..5usize) {
        let mut joined: Vec<Step> = Vec::new();
        for step in &steps {
            match (joined.last_mut(), step) {
                (Some(Step::Output(all)), Step::Output(more)) => all.extend(more),
                _ => joined.push(step.clone()),
            }
        }
        prop_assert_eq!(outcome(&joined, piece, |_| {}), outcome(&joined, usize::MAX, |_| {}));
    }

    /// Fed a byte at a time, nothing jumps.
    #[test]
    fn jump_scrolling_changes_nothing(before in steps(), lines in "([a-c ]{0,25}\r\n){1,20}", after in steps()) {
        let seen = |piece: usize| {
            let mut bench = Bench::new(10, 5);
            bench.print("\n\n\n\n");
            before.iter().for_each(|step| step.apply(&mut bench.emulator));
            bench.commit();
            lines.as_bytes().chunks(piece).for_each(|piece| bench.emulator.feed(piece, Timestamp(2)));
            let then = (bench.parts(), bench.emulator.screen());
            after.iter().for_each(|step| step.apply(&mut bench.emulator));
            (then, bench.parts(), bench.emulator.screen())
        };
        prop_assert_eq!(seen(usize::MAX), seen(1));
    }

    #[test]
    fn when_commits_fall_changes_nothing(steps in steps()) {
        prop_assert_eq!(outcome(&steps, 99, |bench| _ = bench.commit()), outcome(&steps, 99, |_| {}));
    }

    #[test]
    fn when_screens_are_taken_changes_nothing(steps in steps()) {
        prop_assert_eq!(outcome(&steps, 2, |bench| _ = bench.emulator.screen()), outcome(&steps, 2, |_| {}));
    }

    #[test]
    fn a_restored_terminal_is_like_an_undisturbed_one(steps in steps()) {
        prop_assert_eq!(outcome(&steps, 3, |bench| _ = bench.restart()), outcome(&steps, 3, |_| {}));
    }

    #[test]
    fn nothing_panics_and_every_screen_can_be_sent(steps in steps()) {
        let (log, ..) = outcome(&steps, 99, |bench| {
            let screen = bench.emulator.screen();
            assert_eq!(diff(None, &screen).apply(None).as_ref(), Ok(&*screen));
        });
        prop_assert!(!log.contains("[medulla:"));
    }

    #[test]
    fn a_resize_leaves_the_text_alone(steps in steps(), cols in 2..16u16, rows in 1..8u16) {
        let mut bench = Bench::new(10, 5);
        steps.iter().for_each(|step| step.apply(&mut bench.emulator));
        let before = bench.log();
        let after = bench.resize(cols, rows).log();
        let text = |log: &str| log.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        prop_assert_eq!(text(&after), text(&before));
    }
}
