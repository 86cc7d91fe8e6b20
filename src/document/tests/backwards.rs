//! However a reversible board is moved through time, it is the board of the generation that it shows.

use glidefield_engine::{Board, EngineKind};
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::pattern;

use crate::{Command, Document, Setup};

#[test]
fn every_way_through_time_gives_the_board_of_its_generation() {
    let start = pattern("x = 7, y = 3, rule = M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0:T16,16\nob2ob2o$3o2bo$b4obo!");
    let document = Document::new(Setup::default());
    document.send(Command::Open(start.clone().into()));
    document.settle();
    let mut random = fastrand::Rng::with_seed(30);
    let mut generation = 0;
    for _ in 0..300 {
        let last_step: u64 = document.status().timeline.1.clone().try_into().unwrap();
        let target = random.i64(-12..12);
        let (command, expected) = match random.u8(..9) {
            0 => (Command::Step, Some(generation + 1)),
            1 | 2 => (Command::StepBack, Some(generation - 1)),
            3 | 4 => (Command::GoTo(target.into()), Some(target)),
            5 => (Command::Undo, None),
            6 => (Command::Redo, None),
            7 => (Command::Scrub(random.u64(..=last_step).into()), None),
            _ => (Command::Reset, Some(0)),
        };
        document.send(command);
        document.send(Command::Finish);
        document.settle();
        let status = document.status();
        generation = status.setting.signed_generation().try_into().unwrap();
        assert_eq!(generation, expected.unwrap_or(generation));
        assert!(status.calendar.generation_at(&status.setting.generation) == generation.into() && !status.unsaved);
        let mut reference = Board::new(&start, EngineKind::Reference).unwrap();
        let steps = generation.unsigned_abs();
        if generation < 0 { reference.rewind(steps) } else { reference.advance(steps) }.unwrap();
        let shown = document.call(|board| board.pattern()).recv().unwrap().unwrap();
        assert_eq!(cells_of(&shown), cells_of(&reference.pattern().unwrap()), "generation {generation}");
    }
}
