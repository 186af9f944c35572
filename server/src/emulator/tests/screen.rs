use medulla_model::screen::Modes;

use super::*;

fn screen(output: &str) -> String {
    Bench::new(10, 4).print(output).screen()
}

#[test]
fn emoji_sequences_are_two_cells_wide() {
    for glyph in ["日", "❤️", "👩‍🔬", "👨‍👩‍👧", "👍🏽", "🇳🇿", "1️⃣", "🏳️‍🌈", "🧑🏻‍❤️‍💋‍🧑🏼"]
    {
        let mut bench = Bench::new(10, 4);
        assert_eq!(bench.print(glyph).emulator.screen().cursor.col, 2, "{glyph}");
        assert_eq!(
            bench.print(&format!("\n012345678{glyph}|")).screen(),
            format!("{glyph}\n012345678\n{glyph}|")
        );
        assert_eq!(bench.log(), format!("{glyph}\n012345678{glyph}|\n"));
    }
}

#[test]
fn sequences_that_alacritty_gets_wrong_or_lacks() {
    assert_eq!(screen("aaa\nbbb\x1b[2G\x1b[1J"), "\n  b");
    assert_eq!(screen("0123456789\x1b[9G\x1b[5P"), "01234567");
    assert_eq!(screen("\x1b[2;3r\x1b[?6hx\x1b[9By\x1b[9Az"), "\nx z\n y");
    assert_eq!(screen("日\r\x1b[Xaé"), "aé");
    assert_eq!(screen("x\x1b[3b"), "xxxx");
    assert_eq!(screen("\x1b(0lqk\x1b[!pq"), "┌─┐q");
}

#[test]
fn queries_are_answered_in_order() {
    for (query, answer) in [
        ("\x1b[3;7H\x1b[6n\x1b[5n", "\x1b[3;7R\x1b[0n"),
        ("\x1b[2;4r\x1b[?6h\x1b[6n", "\x1b[1;1R"),
        ("\x1b[>5u\x1b[?u\x1b[c", "\x1b[?5u\x1b[?62;22c"),
        ("\x1b[?2026$p\x1b[?1016$p", "\x1b[?2026;2$y\x1b[?1016;0$y"),
        ("\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x07"),
        ("\x1b]4;196;?\x1b\\", "\x1b]4;196;rgb:ffff/0000/0000\x1b\\"),
        ("\x1b]7501;?\x07\x1b[c", "\x1b]7501;?\x1b\\\x1b[?62;22c"),
        ("\x1b[16t\x1b[18t", "\x1b[6;16;8t\x1b[8;4;10t"),
        ("\x1b[>q", concat!("\x1bP>|medulla ", env!("CARGO_PKG_VERSION"), "\x1b\\")),
        ("\x1b]52;c;?\x07\x1b]2;x\x07\x1b[21t\x1b_Ga=q\x1b\\", ""),
    ] {
        assert_eq!(Bench::new(10, 4).print(query).answers(), answer, "{query:?}");
    }
}

#[test]
fn input_modes_are_tracked_and_each_screen_has_its_own_keyboard() {
    let mut bench = Bench::new(10, 4);
    bench.print("\x1b[>1u\x1b[?1049;1;2004;1004;1002;1006h\x1b=\x1b[>7u\x1b[>4;2m");
    let expected = Modes {
        alternate_screen: true,
        application_cursor: true,
        application_keypad: true,
        bracketed_paste: true,
        focus_events: true,
        alternate_scroll: true,
        mouse_tracking: 1002,
        mouse_encoding: 1006,
        kitty_keyboard: 7,
        modify_other_keys: 2,
    };
    assert_eq!(bench.emulator.screen().modes, expected);
    assert_eq!(bench.print("\x1b[?1049l").emulator.screen().modes.kitty_keyboard, 1);
}

#[test]
fn half_of_a_synchronized_update_is_never_shown() {
    let mut bench = Bench::new(10, 4);
    assert_eq!(bench.print("old\x1b[?2026h\x1b[2J\x1b[H").screen(), "old");
    assert_eq!(bench.print("new\x1b[?2026l\x1b[?2026h\x1b[2J\x1b[Hnext").screen(), "new");
    assert_eq!(bench.emulator.sync_time_left(Timestamp(2001)), Some(Duration::ZERO));
    bench.emulator.end_sync();
    assert_eq!(bench.screen(), "next");
}

#[test]
fn floods_of_state_are_capped() {
    let mut bench = Bench::new(10, 4);
    bench.print(&"\x1b[>1u\x1b[22t".repeat(6000)).print("e").print(&"\u{301}".repeat(100_000));
    bench.print(&format!("\x1b]2;{}\x07\x1b]2;", "t".repeat(5000)));
    (0..100).for_each(|_| _ = bench.print(&"x".repeat(10_000)));
    assert!(bench.commit().emulator.checkpoint().len() < 50_000);
    assert_eq!(bench.print("\x07\x1b[65535bok").emulator.screen().title.len(), 1024);
    assert!(bench.log().ends_with("ok\n"));
}

#[test]
fn a_string_left_open_stops_swallowing_output() {
    let mut bench = Bench::new(10, 4);
    for (time, output) in [(0, "\x1bP"), (3000, "lost"), (6000, "shown")] {
        bench.emulator.feed(output.as_bytes(), Timestamp(time));
    }
    assert_eq!(bench.screen(), "shown");
}

#[test]
fn a_long_pause_inside_a_character_or_a_sequence_changes_nothing() {
    let mut bench = Bench::new(10, 4);
    for (minute, byte) in (0..).zip("é\x1b[1;31m端\x1b[m".bytes()) {
        bench.emulator.feed(&[byte], Timestamp(minute * 60_000));
    }
    assert_eq!(bench.styled_log(), Bench::new(10, 4).print("é\x1b[1;31m端\x1b[m").styled_log());
}

#[test]
fn a_new_size_is_stored_as_promptly_on_the_alternate_screen() {
    let mut bench = Bench::new(10, 4);
    assert_eq!(bench.print("\x1b[?1049h").commit().resize(20, 5).emulator.unsaved(), Unsaved::Edits);
}

#[test]
fn only_safe_links_are_kept() {
    let output = "\x1b]8;;https://example.com\x07a\x1b]8;;javascript:x\x07b";
    let screen = Bench::new(10, 4).print(output).emulator.screen();
    let links: Vec<_> =
        screen.rows[0].runs().iter().map(|run| run.style.link.as_ref().map(|l| l.uri())).collect();
    assert_eq!(links, [Some("https://example.com"), None]);
}

#[test]
fn a_resize_wraps_lines_again_around_the_cursor() {
    let mut bench = Bench::new(10, 4);
    assert_eq!(bench.print("0123456789ab\n$ ").resize(20, 4).print("x").screen(), "0123456789ab\n$ x");
    assert_eq!(bench.resize(5, 3).print("y").screen(), "56789\nab\n$ xy");
}

#[test]
fn timers_run_out_when_the_clock_is_set_back() {
    let (before, after) = (Timestamp(7_200_000), Timestamp(3_600_000));
    let mut bench = Bench::new(10, 2);
    bench.emulator.feed(b"\x07\x1b[?2026h\x1b]0;never closed", before);
    assert_eq!(bench.emulator.sync_time_left(after), Some(Duration::ZERO));
    bench.emulator.feed(b"shown\x1b[?2026l\x07", after);
    assert_eq!(bench.screen(), "shown");
    assert_eq!(bench.emulator.take_notifications(), [(before, None), (after, None)]);
}
