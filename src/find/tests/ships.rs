//! Glider arithmetic.

use glidefield_engine::Budget;
use glidefield_model::{Lattice, Pattern, Point, TwoStateRule};
use glidefield_testing::files::{GLIDER, pattern};

use super::{CellSet, after, moved, shape, solve, under};
use crate::{Change, Flight, Listing, Piece, Placements, Problem, Traffic};

const CONWAY: TwoStateRule = TwoStateRule::CONWAY;

fn traffic(cells: &CellSet, generation: u64) -> Traffic {
    let mut pattern: Pattern = under(CONWAY, cells);
    pattern.setting.generation = generation.into();
    Traffic::of(&pattern, 256, &Budget::default()).unwrap()
}

fn flight(cells: &CellSet, generation: u64) -> Flight {
    traffic(cells, generation).ships.remove(0).flight
}

#[test]
fn lane_and_timing_last_as_a_ship_flies_and_change_as_it_is_moved() {
    for text in [GLIDER, "bo2bo$o$o3bo$4o!"] {
        for symmetry in Lattice::Square.isometries() {
            let cells: CellSet = shape(text).iter().map(|&cell| symmetry.apply(cell)).collect();
            let first = flight(&cells, 0);
            for generation in 1..9 {
                let later = flight(&after(&cells, &CONWAY, generation), generation);
                assert_eq!((later.lane, later.timing), (first.lane, first.timing));
            }
        }
    }
    let first = flight(&shape(GLIDER), 0);
    assert_eq!((first.direction(), first.name), ("south-east", Some("glider")));
    let to_its_left = flight(&moved(&shape(GLIDER), Point::new(1, -1)), 0);
    assert_eq!((to_its_left.lane - first.lane, to_its_left.timing - first.timing), (2, 0.0));
    let behind = flight(&moved(&shape(GLIDER), Point::new(-3, -3)), 0);
    assert_eq!((behind.lane - first.lane, behind.timing - first.timing), (0, 12.0));
}

#[test]
fn a_change_is_the_same_wherever_the_reaction_is_and_in_a_mirror() {
    let problem = Placements {
        board: pattern(GLIDER),
        pieces: vec![Piece::named("boat").unwrap()],
        goal: "glider".parse().unwrap(),
        generations: 100,
        contact_by: None,
        listing: Listing::EachReaction,
    };
    let turners = solve(Problem::Placements(problem), 0, 1).shapes();
    let mut turns = Vec::new();
    for cells in turners {
        let change = |cells: &CellSet| traffic(cells, 0).ships.last().unwrap().change;
        let Some(Change::Turned { is_left, delay, keeps_colour }) = change(&cells) else { continue };
        assert_eq!(change(&moved(&cells, Point::new(101, -8))), change(&cells));
        let heading = traffic(&cells, 0).ships[1].flight.direction();
        assert_eq!(heading, if is_left { "north-east" } else { "south-west" });
        turns.push((is_left, delay, keeps_colour));
    }
    let [(left, delay, colour), (right, mirrored_delay, mirrored_colour)] = turns[..] else { panic!("{turns:?}") };
    assert!(left != right && colour == mirrored_colour, "{turns:?}");
    assert_eq!(delay, mirrored_delay);
}
