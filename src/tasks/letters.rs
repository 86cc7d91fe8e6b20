//! Reading the capitals that a folded sheet spells. They are 6 rows high, at a pitch of 5 columns from (0, 0).

use glidefield_model::{Cells, Point};

use super::picture_area;

/// The columns from the start of one letter to the start of the next.
const PITCH: i64 = 5;
const HEIGHT: i64 = 6;

/// The capital letters of Advent of Code's puzzles, each as six rows of five cells, with `#` for a live cell.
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

/// Reads the live cells `dots` as a row of capitals, each 5 × 6 cells, from (0, 0). An unknown shape gives `?`. `None`
/// if a cell lies outside that row, or no shape is a letter.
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
