//! Telling what a pattern is, and which objects it leaves.

use glidefield_analysis::{DEFAULT_GENERATIONS, Identity, identify, with_name};
use glidefield_engine::Cancel;
use glidefield_model::TwoStateRule;
use glidefield_testing::files::pattern;

use crate::program::run;

const GUN: &str = "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o";

fn identity(text: &str) -> Identity {
    identify(&pattern(text), DEFAULT_GENERATIONS, &Default::default(), &Cancel::default()).unwrap()
}

fn json(text: &str) -> String {
    run("identify - --json", &[], text).ok().trim().to_owned()
}

#[test]
fn classics_have_their_apgcodes() {
    let glider = r#"{"kind":"spaceship","period":4,"displacement":[1,1],"apgcode":"xq4_153","speed":"c/4 diagonal","#;
    assert!(json("bo$2bo$3o!").starts_with(glider));
    assert_eq!(json("#CXRLE Pos=316912650057057350374175801344,0\nbo$2bo$3o!"), json("bo$2bo$3o!"));
    assert!(json("2o$2o!").starts_with(r#"{"kind":"still-life","period":1,"displacement":[0,0],"apgcode":"xs4_33","#));
    assert!(json("3o!").starts_with(r#"{"kind":"oscillator","period":2,"displacement":[0,0],"apgcode":"xp2_7","#));
    assert!(json("bo2bo$o$o3bo$4o!").contains(r#"[-2,0],"apgcode":"xq4_6frc","speed":"c/2 orthogonal","#));
    assert!(json("2bo4bo$2ob4ob2o$2bo4bo!").contains(r#""period":15,"displacement":[0,0],"apgcode":"xp15_4r4z4r4""#));
    for code in
        ["xs12_g8o653z11", "xs14_g88m952z121", "xq4_27dee6", "xq4_27deee6", "xs6_39c", "xs6_bd", "xs7_178c", "xp2_7e"]
    {
        assert!(json(code).contains(code) && with_name(code, &TwoStateRule::CONWAY.into()) != code, "{code}");
    }
    // A blinker and a pentadecathlon far apart are one oscillator, with a long gap in its code.
    assert!(matches!(identity("2bo4bo$2ob4ob2o50b3o$2bo4bo!"), Identity::Repeats { period: 30, apgcode: Some(_), .. }));
}

#[test]
fn end_of_the_coordinates_changes_no_answer() {
    let (last, wrapping) = (i64::MAX, "#C:glidefield/1 board=wrap64\n");
    for cells in ["bo$2bo$3o!", "2o$2o!", "2o$o!"] {
        for (x, y, board) in [(last, 0, wrapping), (-1, last, wrapping), (last - 2, last, wrapping), (last - 2, 0, "")]
        {
            assert_eq!(json(&format!("#CXRLE Pos={x},{y}\n{board}{cells}")), json(cells), "{cells} at {x},{y}");
        }
    }
}

#[test]
fn methuselahs_have_their_lifespans() {
    let objects = r#"{"xs4_33":8,"xq4_153":6,"xp2_7":4,"xs6_696":4,"xs5_253":1,"xs6_356":1,"xs7_2596":1}"#;
    assert_eq!(
        json("b2o$2o$bo!"),
        format!(r#"{{"kind":"settles","lifespan":1103,"population":116,"objects":{objects}}}"#)
    );
    assert!(matches!(identity("bo$3bo$2o2b3o!"), Identity::Settles { lifespan: 5206, population: 633, .. }));
    assert_eq!(identity("6bo$2o$bo3b3o!"), Identity::Dies { lifespan: 130 });
    assert_eq!(
        identity("2o$o!"),
        Identity::Settles { lifespan: 1, population: 4, census: Some(vec![("xs4_33".into(), 1)]) }
    );
    let far = "#CXRLE Pos=9223372036854775000,-9223372036854775808\n#C:glidefield/1 board=wrap64\nb2o$2o$bo!";
    assert!(matches!(identity(far), Identity::Settles { lifespan: 1103, .. }));
}

#[test]
fn a_gun_that_a_slow_ship_will_hit_does_not_grow() {
    const COPPERHEAD: &str = "b2o2b2o$3b2o$3b2o$obo2bobo$o6bo2$o6bo$b2o2b2o$2b4o2$3b2o$3b2o!";
    let apart = |rows: u32| format!("{GUN}{rows}${COPPERHEAD}");
    assert_eq!(identity(&apart(7001)), Identity::Unknown { generations: DEFAULT_GENERATIONS });
    let longer = run("identify - --json -g 2^17", &[], &apart(7001));
    assert_eq!(["lifespan", "population"].map(|name| longer.field(name)), ["70209", "11715"]);
    // HashLife cannot run a tube.
    for rule in ["B3/S23", "B3/S23:T4000,0"] {
        let nearer = format!("x = 0, y = 0, rule = {rule}\n{}", apart(481));
        assert_eq!(run("identify - --json -g 4096", &[], &nearer).field("kind"), r#""unknown""#, "{rule}");
    }
}

#[test]
fn a_budget_past_the_limit_is_refused() {
    run("identify - -g 2^40", &[], "3o!").refused(2, "at most 2^26");
    run("identify - -g 2^26", &[], "3o!").ok();
    let refusal = identify(&pattern("3o!"), (1 << 26) + 1, &Default::default(), &Cancel::default()).unwrap_err();
    assert!(refusal.to_string().contains("2^26"));
}

#[test]
fn a_sawtooth_does_not_grow() {
    // Sawtooth 177, found by thunk in 2015.
    const SAWTOOTH: &str = "\
    59b2o$59b2o3$56b2o$56b2o8b2o$7b2o57bo$7b2o50b2o6bo$59b2o5b2o2$10b2o54b2o$2o8b2o55bo$bo61bo$o6b2o53bo3bo$2o5b2o55\
    b2o2$2o$o$4bo43b3o$bo3bo41bo2bo$2b2o43bo3bo$46b2obobo$46b2ob2o$47b3o$17b3o$17bo2bo$16bo3bo29b2o$16bobob2o27bo2bo\
    $17b2ob2o25b5o$18b3o25b2ob3o$46b3o$47bobo$16b2o22bo7b2o$15bo2bo10bo8b3o$16b5o8bobo5bo$16b3ob2o7b2o6b2o$19b3o$18b\
    obo$18b2o15bo$34bobo$29bo3bo3bo$27b2o5b3o$28b2o2b2o3b2o11$7b4o24b2o$5b2o4b2o22b2o$5b2o5bo$7b2obobo$12bo9bo4bo$8b\
    o3bo7b2ob4ob2o$8bo4bo8bo4bo$10b3o3bo$10b2o4bo$16b2o$18bo$18b3o3$21bo$20bob5o$19b2o5bo$19b2o3bo2bo$27bo$21b2obo2b\
    o$24bo2bo$25b2o$25b2o!";
    // Its second tooth is still rising at the end of the first budget, and falling at the end of the second.
    for budget in [20_000, 40_000] {
        let fall = r#""fall":{"generation":6975,"population":177}"#;
        let answer = run(&format!("identify - --json -g {budget}"), &[], SAWTOOTH);
        assert_eq!(answer.ok(), format!("{{\"kind\":\"unknown\",\"generations\":{budget},{fall}}}\n"));
    }
    let falling = run("run - -g 3000 -o -", &[], SAWTOOTH).ok().to_owned();
    assert_eq!(
        run("identify - --json -g 10000", &[], &falling).field("fall"),
        r#"{"generation":3975,"population":177}"#
    );
    // From the foot of that tooth, no fall has been seen, so only a look ahead can find one.
    let later = run("run - -g 8000 -o -", &[], SAWTOOTH).ok().to_owned();
    let kinds =
        [16_384, 65_536].map(|budget| run(&format!("identify - --json -g {budget}"), &[], &later).field("kind"));
    assert_eq!(kinds, [r#""unknown""#; 2]);
}

#[test]
fn spent_budget_is_unknown() {
    assert_eq!(
        run("identify - --json --generations 1000", &[], "b2o$2o$bo!").ok(),
        "{\"kind\":\"unknown\",\"generations\":1000}\n"
    );
    let cancel = Cancel::default();
    cancel.cancel();
    assert_eq!(
        identify(&pattern("b2o$2o$bo!"), 9999, &Default::default(), &cancel).unwrap(),
        Identity::Unknown { generations: 0 }
    );
}

#[test]
fn a_constellation_is_named_under_another_rule() {
    let farm = run("identify - --rule B36/S23 --json", &[], "xs24_y1696z2552wgw2552zy1343");
    assert_eq!(farm.field("constellations"), r#"{"honey farm":1}"#);
}
