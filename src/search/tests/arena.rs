//! The objects that a search's soups leave.

use glidefield_analysis::{Arena, DEFAULT_GENERATIONS, Fate, Identity, identify};
use glidefield_engine as engine;
use glidefield_engine::{Cancel, EngineKind, InstructionSet, Options, advance_by};
use glidefield_format::apgcode;
use glidefield_model::{Cells, Pattern, Point, Setting, TwoStateRule};

use crate::soup;

/// The codes are lifelib's.
#[test]
fn hexagonal_objects_have_one_code_in_all_twelve_orientations() {
    let setting = Setting { rule: "B2/S34H".parse().unwrap(), ..Setting::default() };
    let identity = |cells: &[Point]| {
        let pattern = Pattern::new(setting.clone(), cells.iter().copied().collect::<Cells>());
        identify(&pattern, DEFAULT_GENERATIONS, &Default::default(), &Cancel::default()).unwrap()
    };
    let orientations = |mut cells: Vec<Point>| {
        (0..12).map(move |turn| {
            let image = |&Point { x, y }: &Point| if turn == 6 { Point::new(y, x) } else { Point::new(x - y, x) };
            cells = cells.iter().map(image).collect();
            cells.clone()
        })
    };
    for code in ["xp2_3"] {
        for cells in orientations(apgcode::cells(code).unwrap().sorted()) {
            let found = identity(&cells);
            assert!(matches!(&found, Identity::Repeats { apgcode: Some(own), .. } if own == code), "{code}: {found}");
        }
    }
    // Neighbours are told apart in the same way too.
    for number in 0..20 {
        let start = soup(&format!("hexagons{number}"), "B2/S34H".parse::<TwoStateRule>().unwrap())
            .body
            .cells()
            .unwrap()
            .sorted();
        let expected = identity(&start);
        assert!(orientations(start).all(|cells| identity(&cells) == expected), "{number}");
    }
}

/// Spaceships that are lifted off, and put back when something comes near, must change nothing.
#[test]
fn arena_keeps_every_generation_exact() {
    for instructions in InstructionSet::available() {
        for (rule, soups) in [("B3/S23", 150), ("B368/S245", 20), ("B3/S2-i34q", 20), ("B2/S34H", 20)] {
            let rule: TwoStateRule = rule.parse().unwrap();
            let mut arena = Arena::new(rule, instructions);
            let mut settled = 0;
            for number in 0..soups {
                let start = soup(&format!("{}{number}", instructions.name()), rule);
                arena.load(&start.body.cells().unwrap().sorted(), 0);
                let Fate::Settled(ash) = arena.settle(4096, &Cancel::default()) else { continue };
                settled += 1;
                // A long way on, the objects must still be where the proof said that they would be.
                let later = ash.since() + 1001;
                let mut engine =
                    engine::open(&start, &Options { threads: Some(1), ..Options::on(EngineKind::Simd) }).unwrap();
                advance_by(&mut *engine, later).unwrap();
                assert_eq!(
                    ash.cells(later),
                    engine.snapshot().unwrap().cells().unwrap().sorted(),
                    "{rule} {:?}",
                    start.name
                );
            }
            assert!(settled > soups / 2, "only {settled} of {soups} soups settled under {rule}");
        }
    }
}
