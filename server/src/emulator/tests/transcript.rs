use medulla_model::transcript::MAX_PART_BYTES;

use super::*;

fn log(output: &str) -> String {
    Bench::new(10, 4).print(output).log()
}

#[test]
fn blank_lines_count_but_not_the_row_just_reached() {
    assert_eq!(log("a\n\nb\n\n"), "a\n\nb\n\n");
    assert_eq!(log("a\nb"), "a\nb\n");
    assert_eq!(log("a\x1b[999;999H"), "a\n");
    assert_eq!(log(""), "");
}

#[test]
fn soft_wraps_are_rejoined_on_screen_and_off_it() {
    for text in ["0123456789", "012345678  12 4", "012345678日本語", &"long line ".repeat(30)] {
        let line = format!("{}\n", text.trim_end());
        assert_eq!(log(&line), line);
        assert_eq!(log(&line.repeat(6)), line.repeat(6));
    }
}

#[test]
fn redrawing_a_wide_character_after_a_wrap_adds_no_space() {
    assert_eq!(log("012345678日\x1b[H012345678本"), "012345678本\n");
}

#[test]
fn a_prompt_is_not_glued_to_output_that_lacks_a_line_end() {
    assert_eq!(log("out%         \r \r\x1b[Jprompt"), "out%\nprompt\n");
}

#[test]
fn a_line_is_still_being_written_just_after_it_wraps() {
    assert_eq!(Bench::new(10, 4).print("first\n0123456789 \r").emulator.take_edits().writing, 2);
}

#[test]
fn tabs_stay_tabs() {
    for line in ["a\tb\n", "a\t\n", "\t\n", "\tb\n", "012345678\tb\n", "0123456789\tb\n", "01234567\tb\tc\n"]
    {
        assert_eq!(log(line), line);
    }
    assert_eq!(log("a\tb\x1b[4Gx\n"), "a  x    b\n");
}

#[test]
fn colours_are_kept_and_end_with_their_line() {
    let styled = Bench::new(10, 4).print("\x1b[31mred \x1b[1;44mand wrapped  \n\x1b[mplain").styled_log();
    assert_eq!(styled, "\x1b[0;31mred \x1b[0;1;31;44mand wrapped\x1b[0m\nplain\n");
}

#[test]
fn a_redrawn_line_keeps_its_id_and_an_erased_one_is_retracted() {
    let mut bench = Bench::new(20, 5);
    let before = bench.print("done\none 1%\ntwo 1%\n").parts();
    let after = bench.print("\x1b[2A\x1b[Jone 100%\n").parts();
    assert_eq!(bench.log(), "done\none 100%\n");
    assert_eq!(after[1].id, before[1].id);
    assert_eq!(bench.revs, 3 + 2);
}

#[test]
fn only_a_real_clear_keeps_the_screen() {
    for clear in ["\x1b[2J\x1b[H", "\x1b[H\x1b[2J\x1b[3J", "\x1b[H\x1b[J", "\x1bc"] {
        assert_eq!(log(&format!("a\nb\n{clear}c")), "a\nb\nc\n", "{clear:?}");
    }
    assert_eq!(log("\x1b[Ha\nb\n\x1b[2A\x1b[Jc"), "c\n");
    assert_eq!(log("a\nb\n\x1b[H\x1b[Mc"), "c\n");
}

#[test]
fn a_region_feeds_history_between_its_header_and_footer() {
    let mut bench = Bench::new(10, 4);
    bench.print("head\x1b[4Hfoot\x1b[2;3r\x1b[2H1").commit();
    (2..6).for_each(|line| _ = bench.print(&format!("\n{line}")).commit());
    assert_eq!(bench.log(), "head\n1\n2\n3\n4\n5\nfoot\n");
}

#[test]
fn an_inserted_line_takes_its_place_in_order() {
    assert_eq!(Bench::new(10, 4).print("a\nc").commit().print("\r\x1b[Lb").log(), "a\nb\nc\n");
}

#[test]
fn the_alternate_screen_is_left_out() {
    for mode in [47, 1047, 1049] {
        assert_eq!(log(&format!("a\n\x1b[?{mode}h1\n2\n3\n4\n5\x1b[2J\x1b[2H\x1b[?{mode}lb")), "a\nb\n");
    }
}

#[test]
fn scrolling_resizing_and_restarting_take_no_rev() {
    let mut bench = Bench::new(10, 6);
    let before = bench.print("\x1b[32ma long green line\x1b[m\na\tb\n日本語日本語\n").parts();
    for (cols, rows) in [(7, 9), (30, 4), (3, 2), (10, 6)] {
        assert_eq!(bench.resize(cols, rows).restart().parts(), before);
    }
    assert_eq!(bench.print("\x1b[9S").parts(), before);
    assert_eq!(bench.revs, 3);
}

#[test]
fn a_very_long_line_is_split_and_loses_nothing() {
    for (cols, rows) in [(80, 24), (1000, 200)] {
        let line = format!("{}\n", "0123456 é".repeat(20_000));
        let mut bench = Bench::new(cols, rows);
        let parts = bench.print(&line).parts();
        assert_eq!(parts.iter().map(|part| part.continues).collect::<Vec<_>>(), [true, true, true, false]);
        assert!(parts.iter().all(|part| part.text.len() <= MAX_PART_BYTES + 1));
        assert_eq!(bench.log(), line);
        bench.emulator.finish();
        assert_eq!((bench.parts(), bench.revs), (parts, 4));
    }
    assert_eq!(Bench::new(80, 24).print(&"x".repeat(MAX_PART_BYTES)).parts().len(), 1);
}

#[test]
fn a_line_keeps_the_time_at_which_it_was_printed() {
    let mut bench = Bench::new(10, 4);
    for (time, output) in [(10, "a\r\n"), (20, "b"), (30, "c\r\n"), (40, "\r\n\r\n\r\n")] {
        bench.emulator.feed(output.as_bytes(), Timestamp(time));
    }
    let times = |part: &Block| (part.stamps[0].created_at.0, part.stamps[0].updated_at.0);
    assert_eq!(bench.parts()[..3].iter().map(times).collect::<Vec<_>>(), [(10, 10), (20, 30), (40, 40)]);
}

#[test]
fn a_panic_resets_the_terminal_and_says_so() {
    let mut bench = Bench::new(80, 4);
    bench.print("stored\n").commit().print("before\x1b[666yafter");
    let notice = "[medulla: the terminal emulator failed and was reset]";
    assert_eq!(bench.screen(), format!("{notice}\nafter"));
    assert_eq!(bench.log(), format!("stored\nbefore\n{notice}\nafter\n"));
}
