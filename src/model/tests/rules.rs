//! Rule and grid notation. What a notation means is checked against Golly in `src/engine/tests/golly.rs`.

use std::collections::BTreeSet;

use glidefield_testing::rules::{FAMILIES, random_rule};

use crate::rule::{Known, RuleSpec, orbit};
use crate::{Family, Rule, Topology, TwoStateRule};

const LIFE_MAP: &str = "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA";

fn assert_prints(texts: &[&str], printed: &str) {
    for text in texts {
        assert_eq!(text.parse::<RuleSpec>().map(|spec| spec.to_string()).as_deref(), Ok(printed), "{text}");
    }
}

#[test]
fn spellings_of_a_rule_print_in_one_form() {
    let table: String = (0..512).map(|index| if TwoStateRule::CONWAY.next(index) { '#' } else { '.' }).collect();
    let life = ["b3/s23", "S23/B3", "B3S23", "s23b3", "B3/23", "23/B3", "B33/S32", "23/3", " B3 / S23 ", "23/3/2"];
    assert_prints(&life, "B3/S23");
    assert_prints(&["conway", "Life", "Conway's Life", LIFE_MAP, &format!("{LIFE_MAP}=="), &table], "B3/S23");
    assert_prints(&["green-red", "Green vs. Red"], "B36/S236");
    assert_prints(&["Day & Night", "DayAndNight", "day_and_night"], "B3678/S34678");
    assert_prints(&["B2/S", "/2", "B2", "seeds"], "B2/S");
    assert_prints(&["S23", "23/"], "B/S23");
    assert_prints(&["/", "B/S", "BS"], "B/S");
    assert_prints(&["B2cek3i_S12cei", "b2KEC3I/s12iec"], "B2cek3i/S12cei");
    assert_prints(&["B2a2c", "B2-eikn"], "B2ac/S");
    assert_prints(&["B2-a2-c", "B22-ac"], "B2-ac/S");
    assert_prints(&["B2omp/S34H", "B2/S3omp4h"], "B2/S34H");
    assert_prints(&["Conway--"], "B3/S2-ei3");
    assert_prints(&["Grounded Life", "groundedlife", "grounded_life"], "B35/S23");
    assert_prints(&["B2-3", "B2aceikn3"], "B23/S");
    assert_prints(&["B2-aceikn3"], "B3/S");
    assert_prints(&["B4-qjrtwz"], "B4aceikny/S");
    assert_prints(&["B2cekin/S12"], "B2-a/S12");
    assert_prints(&["b13/s012v", "012/13V"], "B13/S012V");
    assert_prints(&["34/2h"], "B2/S34H");
    assert_prints(&["w22", "W022"], "W22");
}

#[test]
fn mistakes_are_explained() {
    for (text, explanation) in [
        ("", "empty"),
        ("23", "which counts are for birth"),
        ("B39/S23", "only 8 neighbours"),
        ("B5/S2V", "only 4 neighbours"),
        ("B2a/SV", "take no letters"),
        ("B2a/SH", "2 takes the letters omp"),
        ("B5o/SH", "5 takes no letters"),
        ("B2a2-a3/S23", "both with a minus sign and without"),
        ("Conway-", "is not a known"),
        ("--Life", "is not a known"),
        ("boatlife", "BoatLife and boatLife are different"),
        ("B2V/S3", "goes last"),
        ("B1a/S", "1 takes the letters ce"),
        ("B0c/S", "0 takes no letters"),
        ("B2a-c/S", "minus sign"),
        ("B3/B4", "B is given twice"),
        ("B3/S2é", "unexpected 'é'"),
        ("345/2/257", "2 to 256 states"),
        ("R501,C0,M1,S34..58,B34..45,NM", "from 1 to 500"),
        ("WireWorld", "\"WireWorld\" is not a known"),
        ("B9/S2History", "9 is too many"),
        ("W256", "0 to 255"),
        ("MAPARYX", "this one has 4"),
        (&".".repeat(511), "this one has 511"),
        ("Life:Q10", "P (plane)"),
        ("Life:S10,10", "one size"),
        ("Life:K0,10", "infinite"),
        ("Life:T10+1,10+1", "only one side"),
        ("Life:T0,10+1", "cannot be shifted"),
        ("Life:K10*,10+1", "twisted side"),
        ("Life:P10*,10", "only a Klein bottle"),
        ("Life:T3000000000,1", "at most"),
    ] {
        let message = text.parse::<RuleSpec>().expect_err(text).to_string();
        assert!(message.contains(explanation), "{text}: {message}");
    }
}

#[test]
fn known_rules_read_by_name_and_print_as_listed() {
    for known in Known::all() {
        assert_prints(&[known.name, &known.name.to_uppercase(), known.notation], known.notation);
        assert_eq!(known.rule().known(), Some(known));
    }
}

#[test]
fn a_name_may_hold_a_colon() {
    assert_prints(&["9:43 at Knight:T8,8"], "237/34578/4:T8,8");
}

#[test]
fn a_hexagons_letters_are_shown_but_saved_as_a_map() {
    for text in ["B2o/S2m34H", "2-p/2o/4H:T8,8", "B2-m3p/S1HHistory"] {
        let spec: RuleSpec = text.parse().unwrap();
        let saved = format!("{spec:#}");
        assert!(saved.starts_with("MAP"), "{saved}");
        assert_prints(&[&saved], text);
    }
}

#[test]
fn an_odd_wolfram_number_draws_what_differs_from_its_row() {
    assert_eq!("W129".parse::<TwoStateRule>(), "W126".parse());
    // Under rule 45, a lone one becomes 010, among ones. Those zeros are state 2.
    let rule: Rule = "W45".parse().unwrap();
    let Family::Function(function) = rule.family() else { panic!("{rule}") };
    let below = |[a, b, c]: [u8; 3]| function.next(&[a, b, c, 0, 0, 0, 0, 0, 0]);
    assert_eq!([[0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 0, 2], [0, 2, 0], [1, 0, 2]].map(below), [2, 0, 2, 0, 1, 0]);
}

#[test]
fn a_family_has_a_name_and_a_colour_of_its_own_for_each_state() {
    for text in ["JvN29", "Hutton32", "Investigator", "PCA_4", "W45"] {
        let rule: Rule = text.parse().unwrap();
        let names: BTreeSet<_> = (0..rule.states() as u8).map(|state| rule.state_name(state).unwrap()).collect();
        let colours: BTreeSet<_> = rule.colours().into_iter().collect();
        assert_eq!([names.len(), colours.len()], [rule.states(); 2], "{text}");
    }
    let rule: Rule = "JvN29".parse().unwrap();
    assert_eq!((9..=12).map(|state| &rule.icon(state).unwrap().pixels).collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn grids_print_as_golly_prints_them() {
    assert_prints(&["Life:t10", "Life:T10,10", "Life:T10+10,10", "Life: T10, 10"], "B3/S23:T10,10");
    assert_prints(&["Life:T0,0", "Life:T", "Life:", "Life:P0"], "B3/S23");
    assert_prints(&["Life:K10,8", "Life:K10,8*"], "B3/S23:K10,8*");
    assert_prints(&["Life:K10*+3,8", "Life:K10*-1,8"], "B3/S23:K10*+1,8");
    assert_prints(&["Life:K9*+1,8"], "B3/S23:K9*,8");
    assert_prints(&["Life:T30,20-22"], "B3/S23:T30,20-2");
    for board in ["plane", "wrap64", "3x4", "torus:1x1", ":P0,7", ":C3,4", ":S5"] {
        assert_eq!(board.parse::<Topology>().unwrap().to_string(), board);
    }
    for board in ["0x4", "torus:4", "x", "4x-1", "sphere"] {
        assert!(board.parse::<Topology>().is_err(), "{board}");
    }
}

#[test]
fn every_family_survives_printing() {
    let mut rng = fastrand::Rng::with_seed(1);
    for case in 0..100 * FAMILIES {
        let text = random_rule(case % FAMILIES, &mut rng);
        let rule: TwoStateRule = text.parse().expect(&text);
        assert_eq!(rule.to_string().parse(), Ok(rule), "{text} printed as {rule}");
    }
}

#[test]
fn only_six_neighbours_make_a_rule_hexagonal() {
    for (text, hexagonal) in [("B2/S34H", true), ("B3/S23", false), ("B2/S013V", false), ("W60", false)] {
        assert_eq!(text.parse::<TwoStateRule>().unwrap().is_hexagonal(), hexagonal, "{text}");
    }
}

#[test]
fn orbits_split_the_neighbourhoods_into_102_classes() {
    let classes: BTreeSet<Vec<usize>> = (0..512).map(orbit).collect();
    assert_eq!((classes.len(), classes.iter().map(Vec::len).sum::<usize>()), (102, 512));
    assert_eq!(orbit(256), [1, 4, 64, 256]);
}

#[test]
fn a_turned_neighbourhood_of_von_neumanns_gives_the_turned_state() {
    use crate::{Family, Isometry, Point, Rule};
    let rule: Rule = "Nobili32".parse().unwrap();
    let Family::Function(function) = rule.family() else { panic!() };
    let mut rng = fastrand::Rng::with_seed(1);
    for isometry in [Isometry::CLOCKWISE, Isometry::ANTICLOCKWISE, Isometry::LEFT_RIGHT, Isometry::TOP_BOTTOM] {
        for _ in 0..5000 {
            // What a sensitised cell becomes has a fixed direction, so those are left out.
            let cells: [u8; 9] = std::array::from_fn(|_| rng.u8(9..32));
            let mut image = [0; 9];
            for (at, &state) in (0..).zip(&cells) {
                let Point { x, y } = isometry.apply(Point::new(at % 3 - 1, at / 3 - 1));
                image[(4 + x + 3 * y) as usize] = rule.turned_state(state, isometry);
            }
            assert_eq!(function.next(&image), rule.turned_state(function.next(&cells), isometry), "{cells:?}");
        }
    }
}
