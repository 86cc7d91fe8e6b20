//! `@TABLE`: variables and transitions, with their symmetries.
//!
//! A transition gives a state or a variable for the cell and for each neighbour, and then the result. As in Golly, a
//! variable that appears twice in a transition is **bound**: it has the same value in both places. Such a transition
//! becomes one row for each choice of values. The symmetry then adds each row's turned and mirrored images.

use glidefield_model::rule::{Arrangements, Transitions};
use glidefield_model::{Family, Rule};
use rustc_hash::FxHashMap;

use super::blocks;
use super::compile::{Cases, SetId, too_large};
use super::file::{Lines, number, words};
use crate::error::ReadError;
use crate::limits;
use crate::strings::{after, quoted};

struct TableNeighbourhood {
    name: &'static str,
    /// The centre cell and then its neighbours, in the order of a transition. Each is an index into the 3 × 3
    /// neighbourhood in reading order.
    cells: &'static [usize],
    /// The symmetries that a table may declare with this neighbourhood, besides `none` and `permute`.
    symmetries: &'static [RingSymmetry],
}

/// A symmetry that a rule table may declare: rotations, and perhaps reflections, of the ring of neighbours.
struct RingSymmetry {
    name: &'static str,
    /// The number of equal rotations that bring the ring of neighbours back to its start: 4 for quarter turns.
    turns: usize,
    mirrored: bool,
}

impl RingSymmetry {
    const NONE: Self = Self::turned("none", 1);

    const fn turned(name: &'static str, turns: usize) -> Self {
        Self { name, turns, mirrored: false }
    }

    const fn turned_and_mirrored(name: &'static str, turns: usize) -> Self {
        Self { name, turns, mirrored: true }
    }
}

struct Variable {
    /// The states that the table's variable can stand for, in the order in which they were declared.
    values: Vec<u8>,
    set: SetId,
}

/// The symmetries on a square lattice. The von Neumann neighbourhood has only the first three.
const SQUARE: [RingSymmetry; 5] = [
    RingSymmetry::turned("rotate4", 4),
    RingSymmetry::turned_and_mirrored("rotate4reflect", 4),
    RingSymmetry::turned_and_mirrored("reflect_horizontal", 1),
    RingSymmetry::turned("rotate8", 8),
    RingSymmetry::turned_and_mirrored("rotate8reflect", 8),
];

/// The blocks of a Margolus rule, which have their own symmetries. See [`blocks`].
const MARGOLUS: &str = "Margolus";

const NEIGHBOURHOODS: [TableNeighbourhood; 5] = [
    TableNeighbourhood { name: MARGOLUS, cells: &[4, 5, 7, 8], symmetries: &[] },
    TableNeighbourhood { name: "vonNeumann", cells: &[4, 1, 5, 7, 3], symmetries: SQUARE.split_at(3).0 },
    TableNeighbourhood { name: "Moore", cells: &[4, 1, 2, 5, 8, 7, 6, 3, 0], symmetries: &SQUARE },
    TableNeighbourhood {
        name: "hexagonal",
        cells: &[4, 1, 5, 8, 7, 3, 0],
        symmetries: &[
            RingSymmetry::turned("rotate2", 2),
            RingSymmetry::turned("rotate3", 3),
            RingSymmetry::turned("rotate6", 6),
            RingSymmetry::turned_and_mirrored("rotate6reflect", 6),
        ],
    },
    TableNeighbourhood { name: "oneDimensional", cells: &[4, 3, 5], symmetries: &[RingSymmetry::turned("reflect", 2)] },
];

impl TableNeighbourhood {
    /// The neighbourhood that a table calls `name`.
    fn named(name: &str) -> Result<&'static Self, ReadError> {
        if let Some(known) = NEIGHBOURHOODS.iter().find(|known| known.name.eq_ignore_ascii_case(name)) {
            return Ok(known);
        }
        let family = if after(name, "square4").is_some() {
            "blocks that take four places by turns"
        } else if after(name, "triangular").is_some() {
            "triangles"
        } else {
            return Err(malformed!(
                "expected vonNeumann, Moore, hexagonal, oneDimensional or Margolus, found {}",
                quoted(name)
            ));
        };
        Err(malformed!("{} is a neighbourhood of {family}, and tables of that family are not supported", quoted(name)))
    }

    /// The number of a transition's entries: those of `cells`, and then the results.
    fn width(&self) -> usize {
        if self.name == MARGOLUS { blocks::WIDTH } else { self.cells.len() + 1 }
    }

    /// For each rotation and reflection in the named `symmetry`, the order in which it reads the ring of neighbours.
    /// `permute` allows every order. Fails if this neighbourhood has no such symmetry.
    fn arrangements(&self, symmetry: &str) -> Result<Arrangements, ReadError> {
        if symmetry.eq_ignore_ascii_case("permute") {
            return Ok(Arrangements::Any);
        }
        let ring = self.cells.len() - 1;
        let all = [RingSymmetry::NONE].iter().chain(self.symmetries);
        let Some(&RingSymmetry { turns, mirrored, .. }) =
            all.clone().find(|known| known.name.eq_ignore_ascii_case(symmetry))
        else {
            let names = all.map(|known| known.name).collect::<Vec<_>>().join(", ");
            return Err(malformed!(
                "the symmetries of {} are {names} and permute, not {}",
                self.name,
                quoted(symmetry)
            ));
        };
        // Each rotation or reflection is an order in which to read the ring of neighbours. The first `turns` orders are
        // rotations, which read the ring forwards. The rest are reflections, which read it backwards.
        let image = |image: usize| {
            (0..ring).map(|at| (image * ring / turns + if image < turns { at } else { ring - at }) % ring).collect()
        };
        let count = if mirrored { 2 * turns } else { turns };
        Ok(Arrangements::Listed((0..count).map(image).collect()))
    }
}

#[derive(Default)]
struct TableParser<'a> {
    states: Option<usize>,
    neighbourhood: Option<&'static TableNeighbourhood>,
    /// The value of the latest `symmetries:` line. As in Golly, the last such line applies to every transition.
    symmetry: Option<&'a str>,
    symmetry_line: u64,
    variables: FxHashMap<&'a str, Variable>,
    /// The number of lines that have defined a variable.
    defined: usize,
    cases: Cases,
    /// The transitions, end to end, each as a set of states for every cell and then the next state. A transition that
    /// repeats a variable is here once for each of that variable's values.
    rows: Vec<SetId>,
}

impl<'a> TableParser<'a> {
    /// Parses one line of a `@TABLE` section, whose number is `at`: a header field, a `var` definition or a transition.
    fn line(&mut self, line: &'a str, at: u64) -> Result<(), ReadError> {
        let all: Vec<&str> = words(line, &[',', ';', ':', '=', '{', '}']).collect();
        let Some((&first, rest)) = all.split_first() else { return Ok(()) };
        let is = |key: &str| first.eq_ignore_ascii_case(key);
        let value = rest.first().copied().unwrap_or_default();
        if is("symmetries") {
            self.symmetry = Some(value);
            self.symmetry_line = at;
        } else if is("n_states") || is("neighborhood") || is("neighbourhood") {
            if !self.rows.is_empty() || (is("n_states") && !self.variables.is_empty()) {
                return Err(ReadError::malformed(format!("{first} must come before all variables and transitions")));
            } else if is("n_states") {
                self.states = Some(number(value, 2..=Rule::MOST_STATES, "the number of states")?);
            } else {
                self.neighbourhood = Some(TableNeighbourhood::named(value)?);
            }
        } else if is("var") {
            self.variable(rest)?;
        } else if first.len() > 3
            && first.bytes().all(|byte| byte.is_ascii_digit())
            && !self.variables.contains_key(first)
        {
            // States of one digit may be written with no commas between them. A block's results may follow a colon.
            let is_block = self.neighbourhood.is_some_and(|neighbourhood| neighbourhood.name == MARGOLUS);
            let (tight, rest) = all.split_at(if is_block && first.len() == 4 { all.len().min(2) } else { 1 });
            let digits = tight.iter().flat_map(|word| word.split_inclusive(|_| true));
            self.transition(&digits.chain(rest.iter().copied()).collect::<Vec<_>>())?;
        } else {
            self.transition(&all)?;
        }
        Ok(())
    }

    /// The states that `word` stands for in a rule table: all those of a variable, or the one that a number gives.
    fn values(&self, word: &str) -> Result<Vec<u8>, ReadError> {
        let states = self.states.ok_or_else(|| ReadError::malformed("expected a line n_states: first"))?;
        match self.variables.get(word) {
            Some(variable) => Ok(variable.values.clone()),
            None if word.starts_with(|c: char| c.is_ascii_digit()) => {
                // As in Golly, ignore stray punctuation after a number, as in `{2]`.
                let word = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
                Ok(vec![number(word, 0..=states - 1, "a state")? as u8])
            }
            None => Err(ReadError::malformed(format!("{} is no state, and no line var has defined it", quoted(word)))),
        }
    }

    /// Defines a rule table's variable from the `words` after `var`: its name, and then states or earlier variables,
    /// whose values are merged without repeats.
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
        let mut values = Vec::new();
        let mut seen = [false; 256];
        for word in &words[1..] {
            for value in self.values(word)? {
                if !seen[usize::from(value)] {
                    seen[usize::from(value)] = true;
                    values.push(value);
                }
            }
        }
        let set = self.cases.set(&values);
        self.variables.insert(name, Variable { values, set });
        Ok(())
    }

    /// Adds a rule table's transition. `words` has a state or variable for the cell and each neighbour, and then the
    /// next state. A variable that appears more than once is bound: it takes the same value in each place.
    fn transition(&mut self, words: &[&str]) -> Result<(), ReadError> {
        let Some(neighbourhood) = self.neighbourhood.filter(|_| self.states.is_some() && self.symmetry.is_some())
        else {
            return Err(ReadError::malformed(
                "expected n_states:, neighborhood: and symmetries: before the transitions",
            ));
        };
        let width = neighbourhood.width();
        // As in Golly, free text may follow the next state. But if all the extra words are states or variables, the
        // line was written for another neighbourhood, and is an error.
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
            row.push(match self.variables.get(word) {
                Some(variable) => variable.set,
                None => self.values(word)?[0].into(),
            });
        }
        // An id above 255 is that of a set of several states. A result may be one only if it is also among the inputs.
        let (inputs, results) = words.split_at(neighbourhood.cells.len());
        for (result, &set) in results.iter().zip(&row[inputs.len()..]) {
            if set > u8::MAX.into() && !inputs.contains(result) {
                return Err(malformed!(
                    "the result, {}, has several values, and so must be among the inputs too",
                    quoted(result)
                ));
            }
        }
        self.add_rows(words, &bound, row)
    }

    /// Adds the transition `row` (a set of states for each of its `words`) once for each combination of values of the
    /// `bound` variables, which are those repeated in `words`. Fails if the table grows too large.
    fn add_rows(&mut self, words: &[&str], bound: &[&str], mut row: Vec<SetId>) -> Result<(), ReadError> {
        let width = words.len();
        let choices = bound.iter().fold(1, |all: usize, name| all.saturating_mul(self.variables[name].values.len()));
        if choices > limits::TRANSITIONS - self.rows.len() / width {
            return Err(too_large());
        }
        let length = self.rows.len() + choices * width;
        if length > self.rows.capacity() {
            limits::check_room_for_rule(2 * length * size_of::<SetId>())?;
        }
        let bound: Vec<(Vec<usize>, &[u8])> = bound
            .iter()
            .map(|name| ((0..width).filter(|&at| words[at] == *name).collect(), &self.variables[name].values[..]))
            .collect();
        for mut choice in 0..choices {
            for (places, values) in &bound {
                for &at in places {
                    row[at] = values[choice % values.len()].into();
                }
                choice /= values.len();
            }
            self.rows.extend(&row);
        }
        Ok(())
    }
}

/// Parses the lines of a rule file's `@TABLE` section.
pub(super) fn read(lines: Lines<'_>) -> Result<Family, ReadError> {
    let mut table = TableParser::default();
    for (number, line) in lines {
        table.line(line, number).map_err(|error| error.on_line(number))?;
    }
    let TableParser {
        states: Some(states),
        neighbourhood: Some(neighbourhood),
        symmetry: Some(symmetry),
        symmetry_line,
        cases,
        rows,
        ..
    } = table
    else {
        return Err(ReadError::malformed("a table needs the lines n_states:, neighborhood: and symmetries:"));
    };
    if neighbourhood.name == MARGOLUS {
        let rule = blocks::rule(states, symmetry, &cases.all_sets(), &rows);
        return Ok(Family::Margolus(rule.map_err(|error| error.on_line(symmetry_line))?.into()));
    }
    let arrangements = neighbourhood.arrangements(symmetry).map_err(|error| error.on_line(symmetry_line))?;
    compiled(Transitions::new(states, neighbourhood.cells.to_vec(), arrangements, cases.all_sets(), rows), cases)
}

/// The rule that `table` defines, as a decision tree if that is quickly found, since a tree steps faster. Otherwise the
/// table is kept as it is, unless it is too long for that, in which case the search for a tree goes on to its limit.
fn compiled(table: Transitions, cases: Cases) -> Result<Family, ReadError> {
    /// The steps of compiling that any table may take: about a tenth of a second.
    const QUICK: usize = 1 << 21;
    /// The further steps for each arrangement of each transition. They cover a table that lists its neighbourhoods one
    /// by one, and take a few times as long as reading it did.
    const FOR_EACH: usize = 32;
    let orders = if let Arrangements::Listed(orders) = &table.arrangements { orders.len() } else { 1 };
    let matrix_bits = most_matrix_bits(&table);
    let can_be_kept = matrix_bits <= limits::TABLE_MATRIX_BITS;
    let quick = limits::TABLE_STEPS.min(QUICK + FOR_EACH * orders * table.iter().len());
    match cases.decide(&table, if can_be_kept { quick } else { limits::TABLE_STEPS }) {
        Ok(tree) => Ok(Family::Table(tree.into())),
        Err(_) if can_be_kept => {
            limits::check_room_for_rule(matrix_bits / 8)?;
            Ok(Family::Transitions(table.into()))
        }
        Err(error) => Err(error),
    }
}

/// A bound on the bits of the matrix by which engines would search `table`.
fn most_matrix_bits(table: &Transitions) -> usize {
    match &table.arrangements {
        Arrangements::Listed(orders) => table.iter().len() * orders.len() * table.cells.len() * table.states,
        Arrangements::Any => {
            // A transition has at most a column for each single state that it names, and one for every choice among
            // its other sets.
            let columns = |sets: &[SetId]| {
                let mut wider: Vec<SetId> = sets.iter().copied().filter(|&set| set > u8::MAX.into()).collect();
                wider.retain(|&set| table.sets[set as usize].len() < table.states);
                wider.sort_unstable();
                wider.dedup();
                sets.len() + (1 << wider.len())
            };
            table.iter().map(|transition| columns(transition.neighbours)).sum::<usize>() * (2 * table.states + 4)
        }
    }
}
