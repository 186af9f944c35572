//! What programs print, and the checkpoints that come of it.

use medulla_damage::damage;
use medulla_model::screen::{Size, diff};
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_model::transcript::styled::is_safe;
use proptest::prelude::*;

use crate::emulator::tests::{Step, steps};
use crate::emulator::{Emulator, only_drawing};

pub fn terminal(steps: &[Step]) -> Emulator {
    let mut emulator = Emulator::new(TaskId(1), Size::new(10, 5).unwrap());
    for step in steps {
        step.apply(&mut emulator);
    }
    emulator
}

fn output_of(steps: Vec<Step>) -> Vec<u8> {
    let output = |step| if let Step::Output(bytes) = step { bytes } else { Vec::new() };
    steps.into_iter().flat_map(output).collect()
}

proptest! {
    #![proptest_config(medulla_damage::config())]

    #[test]
    fn any_output_leaves_a_safe_screen_transcript_and_export(steps in steps(), damage in damage()) {
        let output = damage.to(output_of(steps));
        let mut emulator = terminal(&[]);
        emulator.feed(&output, Timestamp(1));
        emulator.finish();
        prop_assert!(diff(None, &emulator.screen()).apply(None).is_ok());
        for block in emulator.take_edits().sealed {
            prop_assert!(is_safe(&block.text) && !block.text.contains("[medulla:"));
        }
        prop_assert!(!only_drawing(&mut Vec::new(), &output).contains("\x1b]52"));
    }

    #[test]
    fn a_damaged_checkpoint_is_refused_or_gives_a_sound_screen(steps in steps(), damage in damage()) {
        if let Ok(mut emulator) = Emulator::restore(&damage.to(terminal(&steps).checkpoint())) {
            let screen = emulator.screen();
            prop_assert_eq!(screen.rows.len(), usize::from(screen.size.rows()));
        }
    }
}
