//! Reading the capitals that a folded sheet spells. They are 6 rows high, at a pitch of 5 columns from (0, 0).

use glidefield_model::{Cells, Point};

use super::picture_area;

const PITCH: i64 = 5;
const HEIGHT: i64 = 6;

/// The shapes that Advent of Code's puzzles use, row by row.
const LETTERS: [(char, &str); 18] = [
    ('A', ".##.. #..#. #..#. ####. #..#. #..#."),
    ('B', "###.. #..#. ###.. #..#. #..#. ###.."),
    ('C', ".##.. #..#. #.... #.... #..#. .##.."),
    ('E', "####. #.... ###.. #.... #.... ####."),
    ('F', "####. #.... ###.. #.... #.... #...."),
    ('G', ".##.. #..#. #.... #.##. #..#. .###."),
    ('H', "#..#. #..#. ####. #..#. #..#. #..#."),
    ('I', ".###. ..#.. ..#.. ..#.. ..#.. .###."),
    ('J', "..##. ...#. ...#. ...#. #..#. .##.."),
    ('K', "#..#. #.#.. ##... #.#.. #.#.. #..#."),
    ('L', "#.... #.... #.... #.... #.... ####."),
    ('O', ".##.. #..#. #..#. #..#. #..#. .##.."),
    ('P', "###.. #..#. #..#. ###.. #.... #...."),
    ('R', "###.. #..#. #..#. ###.. #.#.. #..#."),
    ('S', ".###. #.... #.... .##.. ...#. ###.."),
    ('U', "#..#. #..#. #..#. #..#. #..#. .##.."),
    ('Y', "#...# #...# .#.#. ..#.. ..#.. ..#.."),
    ('Z', "####. ...#. ..#.. .#... #.... ####."),
];

/// The text that `dots` spell, with `?` for an unknown shape. `None` unless at least one shape is a letter.
pub fn read_letters(dots: &Cells) -> Option<String> {
    let area = picture_area(dots).filter(|area| area.min == Point::default() && area.max.y < HEIGHT)?;
    let read = |place: i64| {
        let dot = |x: i64, y: i64| if dots.contains(Point::new(place * PITCH + x, y)) { '#' } else { '.' };
        let rows: Vec<String> = (0..HEIGHT).map(|y| (0..PITCH).map(|x| dot(x, y)).collect()).collect();
        let shape = rows.join(" ");
        let unknown = if shape.contains('#') { '?' } else { ' ' };
        LETTERS.iter().find(|(_, known)| *known == shape).map_or(unknown, |&(letter, _)| letter)
    };
    let text: String = (0..=area.max.x / PITCH).map(read).collect();
    text.contains(char::is_alphabetic).then_some(text)
}
