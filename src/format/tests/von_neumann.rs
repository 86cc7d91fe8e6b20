//! Von Neumann's three rules give what Golly gives, neighbourhood by neighbourhood.

use std::process::Command;

use glidefield_format::{read_path, save};
use glidefield_model::{Cells, Family, Pattern, Point, Rule, Setting};

const RULES: [&str; 3] = ["JvN29", "Nobili32", "Hutton32"];

/// Has bgolly step these `rows` of states once, and compares each cell that has four neighbours among them with the
/// rule's function and with its decision tree.
fn compare(rule: &Rule, rows: &[Vec<u8>]) {
    let Family::Function(function) = rule.family() else { panic!("{rule} is a function") };
    let mut cells = Cells::new();
    // A lone arrow stays as it is, and so fixes the corner of the file that bgolly writes.
    cells.set_states(Point::new(0, 0), 1, 9);
    let place = |x: usize, y: usize| Point::new(x as i64 + 3, y as i64 + 3);
    for (y, row) in rows.iter().enumerate() {
        for (x, &state) in row.iter().enumerate().filter(|&(_, &state)| state != 0) {
            cells.set_states(place(x, y), 1, state);
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = ["before.rle", "after.rle"].map(|name| folder.path().join(name));
    save(&Pattern::new(Setting { rule: rule.clone(), ..Setting::default() }, cells), &before).unwrap();
    let run = Command::new("bgolly").args(["-a", "JvN", "-m", "1", "-o"]).args([&after, &before]).output().unwrap();
    assert!(run.status.success());
    let stepped = read_path(&after).unwrap().pattern.body.into_cells().unwrap();
    for y in 1..rows.len() - 1 {
        for x in 1..rows[y].len() - 1 {
            let around = [0, rows[y - 1][x], 0, rows[y][x - 1], rows[y][x], rows[y][x + 1], 0, rows[y + 1][x], 0];
            let ours = [function.next(&around), function.tree().next(&around)];
            assert_eq!(ours, [stepped.state(place(x, y)); 2], "{rule}: {around:?}");
        }
    }
}

/// A short list of states in which every run of `length` states occurs: a de Bruijn sequence, by always appending the
/// highest state that makes a new run.
fn every_run(states: usize, length: usize) -> Vec<u8> {
    let mut list = vec![0; length - 1];
    let mut is_used = vec![false; states.pow(length as u32)];
    for _ in 0..is_used.len() {
        let start = list[list.len() + 1 - length..].iter().fold(0, |run, &state| run * states + usize::from(state));
        let next = (0..states).rev().find(|next| !is_used[start * states + next]).unwrap();
        is_used[start * states + next] = true;
        list.push(next as u8);
    }
    list
}

#[test(Program("bgolly"))]
fn a_soup_steps_as_in_golly() {
    let mut rng = fastrand::Rng::with_seed(29);
    for name in RULES {
        let rule: Rule = name.parse().unwrap();
        let rows: Vec<Vec<u8>> = (0..250).map(|_| (0..250).map(|_| rng.u8(..rule.states() as u8)).collect()).collect();
        compare(&rule, &rows);
    }
}

/// A row that holds every three states lies between rows of one state each, which go through every pair.
#[test(Program("bgolly"), Long)]
fn every_neighbourhood_steps_as_in_golly() {
    for name in RULES {
        let rule: Rule = name.parse().unwrap();
        let triples = every_run(rule.states(), 3);
        let mut rows = Vec::new();
        for state in every_run(rule.states(), 2) {
            rows.extend([vec![state; triples.len()], triples.clone()]);
        }
        rows.pop();
        compare(&rule, &rows);
    }
}
