//! `@TABLE`: variables and transitions, with their symmetries.

use glidefield_model::Rule;
use glidefield_model::rule::Decisions;
use rustc_hash::FxHashMap;

use super::compile::{Cases, SetId, too_large};
use super::file::{Lines, number, words};
use crate::error::ReadError;
use crate::limits;
use crate::text::quoted;

struct TableNeighbourhood {
    name: &'static str,
    /// The cell and then the ring around it, each by its place among the nine in reading order.
    cells: &'static [usize],
    /// Besides `none` and `permute`: a name, the turns of the ring, and whether it is mirrored too.
    symmetries: &'static [(&'static str, usize, bool)],
}

const SQUARE: [(&str, usize, bool); 5] = [
    ("rotate4", 4, false),
    ("rotate4reflect", 4, true),
    ("reflect_horizontal", 1, true),
    ("rotate8", 8, false),
    ("rotate8reflect", 8, true),
];

const NEIGHBOURHOODS: [TableNeighbourhood; 4] = [
    TableNeighbourhood { name: "vonNeumann", cells: &[4, 1, 5, 7, 3], symmetries: SQUARE.split_at(3).0 },
    TableNeighbourhood { name: "Moore", cells: &[4, 1, 2, 5, 8, 7, 6, 3, 0], symmetries: &SQUARE },
    TableNeighbourhood {
        name: "hexagonal",
        cells: &[4, 1, 5, 8, 7, 3, 0],
        symmetries: &[("rotate2", 2, false), ("rotate3", 3, false), ("rotate6", 6, false), ("rotate6reflect", 6, true)],
    },
    TableNeighbourhood { name: "oneDimensional", cells: &[4, 3, 5], symmetries: &[("reflect", 2, false)] },
];

impl TableNeighbourhood {
    /// The orders in which a symmetry reads the ring, or `None` for all of them.
    fn images(&self, symmetry: &str) -> Result<Option<Vec<Vec<usize>>>, ReadError> {
        let (ring, all) = (self.cells.len() - 1, [("none", 1, false)].iter().chain(self.symmetries));
        let Some(&(_, turns, mirrored)) = all.clone().find(|known| known.0.eq_ignore_ascii_case(symmetry)) else {
            let names = all.map(|known| known.0).collect::<Vec<_>>().join(", ");
            let mistake = format!("the symmetries of {} are {names} and permute, not {}", self.name, quoted(symmetry));
            return if symmetry.eq_ignore_ascii_case("permute") {
                Ok(None)
            } else {
                Err(ReadError::malformed(mistake))
            };
        };
        let image = |image: usize| {
            (0..ring).map(|at| (image * ring / turns + if image < turns { at } else { ring - at }) % ring).collect()
        };
        Ok(Some((0..turns << usize::from(mirrored)).map(image).collect()))
    }
}

#[derive(Default)]
struct TableParser<'a> {
    states: Option<usize>,
    neighbourhood: Option<&'static TableNeighbourhood>,
    /// As in Golly, the last one holds for every transition. With it goes its line.
    symmetry: Option<(&'a str, u64)>,
    /// The values of each as they were declared, and as a set.
    variables: FxHashMap<&'a str, (Vec<u8>, SetId)>,
    /// The lines that have defined one.
    defined: usize,
    cases: Cases,
    /// For each transition, with a value for each bound variable: the set for each cell, and then the result.
    rows: Vec<SetId>,
}

impl<'a> TableParser<'a> {
    fn line(&mut self, line: &'a str, at: u64) -> Result<(), ReadError> {
        let all: Vec<&str> = words(line, &[',', ';', ':', '=', '{', '}']).collect();
        let Some((&first, rest)) = all.split_first() else { return Ok(()) };
        let is = |key: &str| first.eq_ignore_ascii_case(key);
        let value = rest.first().copied().unwrap_or_default();
        if is("symmetries") {
            self.symmetry = Some((value, at));
        } else if is("n_states") || is("neighborhood") || is("neighbourhood") {
            if !self.rows.is_empty() || (is("n_states") && !self.variables.is_empty()) {
                return Err(ReadError::malformed(format!("{first} must come before all variables and transitions")));
            } else if is("n_states") {
                self.states = Some(number(value, 2..=Rule::MOST_STATES, "the number of states")?);
            } else {
                let unknown = || {
                    ReadError::malformed(format!(
                        "expected vonNeumann, Moore, hexagonal or oneDimensional, found {}",
                        quoted(value)
                    ))
                };
                self.neighbourhood = Some(
                    NEIGHBOURHOODS.iter().find(|known| known.name.eq_ignore_ascii_case(value)).ok_or_else(unknown)?,
                );
            }
        } else if is("var") {
            self.variable(rest)?;
        } else if first.len() > 3
            && first.bytes().all(|byte| byte.is_ascii_digit())
            && !self.variables.contains_key(first)
        {
            let digits = (0..first.len()).map(|at| &first[at..=at]);
            self.transition(&digits.chain(rest.iter().copied()).collect::<Vec<_>>())?;
        } else {
            self.transition(&all)?;
        }
        Ok(())
    }

    /// The values of a variable, or the one of a state.
    fn values(&self, word: &str) -> Result<Vec<u8>, ReadError> {
        let states = self.states.ok_or_else(|| ReadError::malformed("expected a line n_states: first"))?;
        match self.variables.get(word) {
            Some((values, _)) => Ok(values.clone()),
            None if word.starts_with(|c: char| c.is_ascii_digit()) => {
                // As in Golly, a stray mark may follow a number, as in `{2]`.
                let word = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
                Ok(vec![number(word, 0..=states - 1, "a state")? as u8])
            }
            None => Err(ReadError::malformed(format!("{} is no state, and no line var has defined it", quoted(word)))),
        }
    }

    fn variable(&mut self, words: &[&'a str]) -> Result<(), ReadError> {
        let [name, _, ..] = *words else {
            return Err(ReadError::malformed("expected a name and some states, as in var a={1,2}"));
        };
        if name.contains(char::REPLACEMENT_CHARACTER) {
            return Err(malformed!("the variable's name is not UTF-8, so it cannot be told from others"));
        }
        self.defined += 1;
        if self.defined > limits::VARIABLES {
            return Err(past_limit!("a table has at most {} lines var", limits::VARIABLES));
        }
        let (mut values, mut seen) = (Vec::new(), [false; 256]);
        for word in &words[1..] {
            values.extend(
                self.values(word)?.into_iter().filter(|&value| !std::mem::replace(&mut seen[usize::from(value)], true)),
            );
        }
        let set = self.cases.set(&values);
        self.variables.insert(name, (values, set));
        Ok(())
    }

    fn transition(&mut self, words: &[&str]) -> Result<(), ReadError> {
        let Some(neighbourhood) = self.neighbourhood.filter(|_| self.states.is_some() && self.symmetry.is_some())
        else {
            return Err(ReadError::malformed(
                "expected n_states:, neighborhood: and symmetries: before the transitions",
            ));
        };
        let width = neighbourhood.cells.len() + 1;
        // As in Golly, a remark may follow the result. More values alone are a line of some other neighbourhood.
        let has_remark =
            words.iter().skip(width).any(|word| self.values(word).is_err() && word.parse::<u32>().is_err());
        let words = if has_remark { &words[..width] } else { words };
        if words.len() != width {
            return Err(ReadError::malformed(format!(
                "a transition has {width} values under {}, and this one has {}",
                neighbourhood.name,
                words.len()
            )));
        }
        let mut bound: Vec<&str> = words
            .iter()
            .copied()
            .filter(|word| self.variables.contains_key(word) && words.iter().filter(|other| *other == word).count() > 1)
            .collect();
        bound.sort_unstable();
        bound.dedup();
        let mut row = Vec::new();
        for word in words {
            row.push(
                self.variables
                    .get(word)
                    .map_or_else(|| self.values(word).map(|state| state[0].into()), |variable| Ok(variable.1))?,
            );
        }
        if row[width - 1] > u8::MAX.into() && !bound.contains(&words[width - 1]) {
            return Err(ReadError::malformed(format!(
                "the result, {}, has several values, and so must be among the inputs too",
                quoted(words[width - 1])
            )));
        }
        let choices = bound.iter().fold(1, |all: usize, name| all.saturating_mul(self.variables[name].0.len()));
        if choices > limits::TRANSITIONS - self.rows.len() / width {
            return Err(too_large());
        }
        let length = self.rows.len() + choices * width;
        if length > self.rows.capacity() {
            limits::check_room_for_rule(2 * length * size_of::<SetId>())?;
        }
        let bound: Vec<(Vec<usize>, &[u8])> = bound
            .iter()
            .map(|name| ((0..width).filter(|&at| words[at] == *name).collect(), &self.variables[name].0[..]))
            .collect();
        for mut choice in 0..choices {
            for (places, values) in &bound {
                places.iter().for_each(|&at| row[at] = values[choice % values.len()].into());
                choice /= values.len();
            }
            self.rows.extend(&row);
        }
        Ok(())
    }
}

pub(super) fn read(lines: Lines<'_>) -> Result<Decisions, ReadError> {
    let mut table = TableParser::default();
    for (number, line) in lines {
        table.line(line, number).map_err(|error| error.on_line(number))?;
    }
    let TableParser {
        states: Some(states),
        neighbourhood: Some(neighbourhood),
        symmetry: Some((symmetry, line)),
        mut cases,
        rows,
        ..
    } = table
    else {
        return Err(ReadError::malformed("a table needs the lines n_states:, neighborhood: and symmetries:"));
    };
    let images = neighbourhood.images(symmetry).map_err(|error| error.on_line(line))?;
    for row in rows.chunks(neighbourhood.cells.len() + 1) {
        let [centre, ring @ .., result] = row else { continue };
        match &images {
            None => cases.in_any_order(*centre, ring, *result as u8)?,
            Some(images) => images
                .iter()
                .try_for_each(|image| cases.in_order(*centre, image.iter().map(|&at| ring[at]), *result as u8))?,
        }
    }
    cases.decide(states, neighbourhood.cells)
}
