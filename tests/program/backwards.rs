//! Reversible rules on the command line: running them backwards, and identifying their objects.

use glidefield_testing::boards::cells_of;
use glidefield_testing::files::pattern;

use crate::program::run;

const CRITTERS: &str = "x = 7, y = 3, rule = M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0\nob2ob2o$3o2bo$b4obo!";

#[test]
fn a_run_backwards_reports_negative_generations_and_can_be_run_forwards_again() {
    let series = run("run - --backwards -g 0..2 --csv", &[], CRITTERS);
    let generations: Vec<_> = series.ok().lines().skip(1).map(|row| row.split(',').next().unwrap()).collect();
    assert_eq!(generations, ["0", "-1", "-2"]);
    let past = run("run - --backwards -g 101 -o -", &[], CRITTERS);
    assert!(run("run - -g 1 --json", &[], past.ok()).ok().contains(r#""generation":-100"#));
    let present = run("run - -g 101 -o -", &[], past.ok());
    assert_eq!(cells_of(&pattern(present.ok())), cells_of(&pattern(CRITTERS)));
}

#[test]
fn what_a_rule_cannot_do_is_refused_with_the_reason() {
    run("run - --backwards -g 1 --csv", &[], "3o!").refused(1, "cannot run backwards");
    run("search --rule LifeHistory|B2/S --soups 1", &[], "").refused(1, "leave marks");
    run("search --rule B0456/S34L --soups 1", &[], "").refused(1, "has B0");
}

#[test]
fn a_period_is_that_of_the_cells_and_not_of_the_rule() {
    for (rule, cells, expected) in [
        ("B3/S23|B36/S23", "2o$2o!", "still life"),
        ("B3/S23|B36/S23", "3o!", "oscillator of period 2"),
        ("M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15", "o!", "period 1, moving by 1,1"),
        ("M0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "2o$o!", "still life"),
        // The cell stands still in every second generation, and moves in the others.
        ("M0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15|M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15", "o!", "period 4"),
    ] {
        let answer = run("identify -", &[], &format!("x = 0, y = 0, rule = {rule}\n{cells}"));
        assert!(answer.ok().contains(expected), "{rule}: {}", answer.ok());
    }
}
