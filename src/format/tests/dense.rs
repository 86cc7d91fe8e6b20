//! Dense RLE, which takes a fast path, reads as any other does.

use fastrand::Rng;
use glidefield_format::read_bytes;
use glidefield_model::Point;
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::read;

fn letters(state: u8, states: usize) -> String {
    match state {
        0 if states == 2 => "b".into(),
        1 if states == 2 => "o".into(),
        0 => ".".into(),
        1..=24 => char::from(b'@' + state).into(),
        _ => format!("{}{}", char::from(b'o' + (state - 1) / 24), char::from(b'A' + (state - 1) % 24)),
    }
}

/// Lines are cut anywhere, also within a count or between the letters of a state.
#[test]
fn random_runs_land_on_their_cells() {
    for (seed, states) in [2, 2, 3, 4, 25, 60, 256, 2].into_iter().enumerate() {
        let mut rng = Rng::with_seed(seed as u64);
        let mut data = String::new();
        let mut wanted = Vec::new();
        // In the last case, rows cross the end of the columns that are kept in an array.
        let indent = if seed == 7 { 65_400 } else { 0 };
        for y in 0..150 {
            data += &format!("{indent}{}", letters(0, states));
            let mut x = indent;
            for _ in 0..rng.usize(..200) {
                let state = rng.usize(..states) as u8;
                let count = if rng.u8(..20) == 0 { rng.i64(0..140) } else { rng.i64(1..4) };
                data += &format!(
                    "{}{}",
                    if count == 1 { String::new() } else { count.to_string() },
                    letters(state, states)
                );
                wanted.extend((x..x + count).filter(|_| state != 0).map(|x| (Point::new(x, y), state)));
                x += count;
            }
            data.push('$');
        }
        let rule = if states == 2 { "B3/S23".into() } else { format!("23/3/{states}") };
        for line_end in ["\n", "\r\n", "\r", "\n\n"] {
            let mut text = format!("x = 0, y = 0, rule = {rule}\n");
            for line in data.as_bytes().chunks([70, 997, 13][seed % 3]) {
                text += std::str::from_utf8(line).unwrap();
                text += line_end;
            }
            let cells = cells_of(&read(text + "!").pattern);
            assert_eq!(cells.count(), wanted.len() as u64, "{states} states, {line_end:?}");
            assert!(wanted.iter().all(|&(cell, state)| cells.state(cell) == state), "{states} states, {line_end:?}");
        }
    }
}

#[test]
fn a_mistake_after_many_plain_lines_has_its_line_and_column() {
    let text = format!("x = 9, y = 1\n{}2bo2bo?o!\n", "2bo3ob2o\n".repeat(20_000));
    let error = read_bytes(text.as_bytes(), "dense.rle").unwrap_err();
    assert_eq!((error.line, error.column), (Some(20_002), Some(7)));
}

/// Such lines are read many at a time.
#[test]
fn a_mistake_within_plain_lines_has_its_line_and_column() {
    let plain = "2bo3ob2o\n".repeat(100);
    let refusal = |data: &str| {
        let text = format!("x = 9, y = 1\n{plain}{data}\n{plain}!\n");
        let error = read_bytes(text.as_bytes(), "dense.rle").unwrap_err();
        (error.line, error.column)
    };
    // The twentieth digit is too many.
    assert_eq!(refusal(&format!("bo{}o", "9".repeat(25))), (Some(102), Some(22)));
    // These rows go past the 64-bit coordinates.
    assert_eq!(refusal(&format!("o$bo$\n{}$", u64::MAX)), (Some(103), Some(21)));
    // The plain lines have 900 cells, so a row then has room for 12 more.
    assert_eq!(refusal(&format!("{}b\n2bo3ob2o\nbobob", u64::MAX - 911)), (Some(104), Some(4)));
}

#[test]
fn a_script_that_quotes_a_pattern_is_not_taken_for_it() {
    let script = b"local g = golly()\nlocal eater = g.parse(\"2o$obo$2bo$2b2o!\")\n";
    let error = read_bytes(script, "loop.lua").unwrap_err();
    assert!(error.to_string().contains("this is a script"), "{error}");
}
