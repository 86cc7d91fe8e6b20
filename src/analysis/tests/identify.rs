//! Telling what a pattern is, and which objects it leaves.

use glidefield_engine::{Cancel, InstructionSet};
use glidefield_model::TwoStateRule;
use glidefield_testing::files::pattern;

use crate::{Arena, DEFAULT_GENERATIONS, Identity, identify};

const GUN: &str = "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o";

fn identity(text: &str) -> Identity {
    identify(&pattern(text), DEFAULT_GENERATIONS, &Default::default(), &Cancel::default()).unwrap()
}

#[test]
fn neighbours_are_told_apart_and_compounds_are_not() {
    let pulsar = "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401";
    for (text, expected) in [
        ("2ob2o$2ob2o!", "2 xs4_33"),
        ("2ob2o$2ob2o2$2ob2o$2ob2o!", "4 xs4_33"),
        ("2b3o2$o5bo$o5bo$o5bo2$2b3o!", "4 xp2_7"),
        ("2o$o$3bo$2b2o!", "1 xp2_318c"),
        ("2o$o2bo$2b2o!", "1 xs6_39c"),
        ("o2bo$4o2$2o$2o!", "1 xs10_32qr"),
        ("2bo4bo$2ob4ob2o$2bo4bo!", "1 xp15_4r4z4r4"),
        ("bo5bo$2bo5bo$3o3b3o!", "2 xq4_153"),
        (pulsar, &format!("1 {pulsar}")),
    ] {
        let mut arena = Arena::new(TwoStateRule::CONWAY, InstructionSet::best());
        arena.load(&pattern(text).body.cells().unwrap().sorted(), 0);
        let census = arena.prove(32).expect(text).census();
        assert_eq!(census.iter().map(|(code, count)| format!("{count} {code}")).collect::<String>(), expected);
    }
}

#[test]
fn ships_that_will_meet_have_not_settled() {
    // The population is constant for hundreds of generations before the glider arrives.
    let Identity::Dies { lifespan } = identity("bo$2bo$3o200$202b2o$202b2o!") else {
        panic!("they destroy each other")
    };
    assert!(lifespan > 790);
    let census = Some(vec![("xq4_153".into(), 2)]);
    assert_eq!(identity("3o$o$bo9$11bo$12bo$10b3o!"), Identity::Settles { lifespan: 0, population: 10, census });
}

#[test]
fn growth_needs_evidence() {
    assert!(matches!(identity(&format!("{GUN}!")), Identity::Grows { period: 30, since: 0, generations: 65_536.. }));
    // A switch engine comes back mirrored after half of its 288 generations.
    assert!(matches!(identity("6bo$4bob2o$4bobo$4bo$2bo$obo!"), Identity::Grows { period: 144, .. }));
    // The same gun with an eater far down its stream grows for a thousand generations, and no more.
    let eaten = identity(&format!("{GUN}252$274b2o$274bobo$276bo$276b2o!"));
    assert!(matches!(eaten, Identity::Settles { lifespan: 900.., .. }), "{eaten:?}");
}

#[test]
fn finite_and_flashing_boards_have_cycles() {
    let repeats = |text: &str| match identity(text) {
        Identity::Repeats { period, displacement, .. } => (period, displacement.x, displacement.y),
        other => panic!("{other:?}"),
    };
    assert_eq!(repeats("x=3,y=3,rule=B3/S23:T8,6\nbo$2bo$3o!"), (96, 0, 0));
    assert_eq!(repeats("x=3,y=3,rule=B3/S23:T0,6\nbo$2bo$3o!"), (24, 6, 0));
    assert_eq!(repeats("x=1,y=1,rule=B0/S\no!"), (2, 0, 0));
    let stopped = identity("x=3,y=3,rule=B3/S23:P9,9\nbo$2bo$3o!");
    assert!(matches!(stopped, Identity::Settles { population: 4, census: None, .. }), "{stopped:?}");
}
