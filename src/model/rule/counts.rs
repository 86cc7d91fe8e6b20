//! Birth and survival notation: `B3/S23`, with Hensel's letters (`B2-a/S12`), a neighbourhood (`B2/S34H`), or a
//! hexagon's letters (`B2o/S2m34H`).

use super::symmetry::{HEXAGONAL, MOORE, VON_NEUMANN};
use super::{TwoStateRule, orbit};

/// The letters of Hensel notation for 1 to 4 live neighbours, in the order in which they are printed. Each has one
/// example of its arrangement of 3 × 3 cells, in octal, so that a digit is a row.
const SHAPES: [&[(char, usize)]; 4] = [
    &[('c', 0o400), ('e', 0o200)],
    &[('a', 0o600), ('c', 0o500), ('e', 0o240), ('i', 0o202), ('k', 0o410), ('n', 0o401)],
    &[
        ('a', 0o640),
        ('c', 0o504),
        ('e', 0o250),
        ('i', 0o700),
        ('j', 0o610),
        ('k', 0o412),
        ('n', 0o604),
        ('q', 0o601),
        ('r', 0o602),
        ('y', 0o502),
    ],
    &[
        ('a', 0o740),
        ('c', 0o505),
        ('e', 0o252),
        ('i', 0o606),
        ('j', 0o612),
        ('k', 0o614),
        ('n', 0o704),
        ('q', 0o641),
        ('r', 0o650),
        ('t', 0o702),
        ('w', 0o611),
        ('y', 0o605),
        ('z', 0o603),
    ],
];

/// The six neighbours of a hexagonal cell, clockwise from the north-west, as bits in the index of a 3 × 3
/// neighbourhood.
const RING: [usize; 6] = [256, 128, 8, 1, 2, 32];

/// For 2, 3 and 4 live neighbours of a hexagon, the arrangements that chemists call ortho, meta and para. Bit n is the
/// nth neighbour around the hexagon.
const RING_SHAPES: [[usize; 3]; 3] = [[0b11, 0b101, 0b1001], [0b111, 0b1011, 0b10101], [0b1111, 0b10111, 0b11011]];

/// The letters `o`, `m` and `p` for arrangements of `count` live neighbours of a hexagon, each with the neighbourhood
/// indices of all its rotations and reflections. Empty unless `count` is 2, 3 or 4.
fn ring_letters(count: u32) -> Vec<(char, Vec<usize>)> {
    // `RING_SHAPES` has an example of each arrangement, and `RING` the index bit of each of the six neighbours,
    // clockwise.
    let images = |&shape: &usize| {
        let place = |image: usize, at: usize| RING[(image + if image < 6 { at } else { 6 - at }) % 6];
        (0..12).map(|image| (0..6).map(|at| (shape >> at & 1) * place(image, at)).sum()).collect()
    };
    let row = RING_SHAPES.get((count as usize).wrapping_sub(2)).into_iter().flatten();
    "omp".chars().zip(row.map(images)).collect()
}

/// The letters of Hensel notation for `count` live neighbours, each with one example as a neighbourhood index. Above 4,
/// a letter names the complement of its arrangement for 8 − `count`.
fn shapes(count: u32) -> impl Iterator<Item = (char, usize)> + Clone {
    let row = (count.min(8 - count) as usize).checked_sub(1).map_or(&[][..], |row| SHAPES[row]);
    row.iter().map(move |&(letter, shape)| (letter, if count > 4 { shape ^ MOORE } else { shape }))
}

/// The letters that may follow `count` in an isotropic rule, as in `B2a`, each with the indices of all the 3 × 3
/// neighbourhoods (with a dead centre) that it names. `neighbours` is the mask of the Moore or the hexagonal
/// neighbourhood. Any other mask has no letters.
pub fn letters(count: u32, neighbours: usize) -> Vec<(char, Vec<usize>)> {
    match neighbours {
        MOORE => shapes(count).map(|(letter, shape)| (letter, orbit(shape))).collect(),
        HEXAGONAL => ring_letters(count),
        _ => Vec::new(),
    }
}

/// Parses birth and survival notation, such as `b3/s23`, `b2-a/s12` or `b2/s34h`. `text` must be in lower case with no
/// whitespace. The error says what is wrong with it.
pub(super) fn parse(text: &str) -> Result<TwoStateRule, String> {
    let (text, neighbours) = match (text.strip_suffix('v'), text.strip_suffix('h')) {
        (Some(rest), _) => (rest, VON_NEUMANN),
        (_, Some(rest)) => (rest, HEXAGONAL),
        _ => (text, MOORE),
    };
    let (birth, survival) = halves(text)?;
    let tables = [parse_half(birth, neighbours)?, parse_half(survival, neighbours)?];
    Ok(TwoStateRule::from_fn(|index| tables[usize::from(index & TwoStateRule::CENTRE != 0)][index & MOORE]))
}

/// Splits a rule such as `b3/s23` into its birth and its survival conditions, without the `b` and the `s`. If neither
/// letter is there, survival comes first, as in `23/3`. The error says what is wrong.
pub(super) fn halves(text: &str) -> Result<(&str, &str), String> {
    let second_label = text.match_indices(['b', 's']).map(|(at, _)| at).find(|&at| at > 0);
    let (first, second) = match text.split_once(['/', '_']) {
        Some(both) => both,
        None if text.starts_with(['b', 's']) || second_label.is_some() => {
            text.split_at(second_label.unwrap_or(text.len()))
        }
        None => return Err("say which counts are for birth and which for survival, as in B3/S23".into()),
    };
    let label = |half: &str| half.chars().next().filter(|label| matches!(label, 'b' | 's'));
    let (birth, survival) = match (label(first), label(second)) {
        (Some(a), Some(b)) if a == b => return Err(format!("{} is given twice", a.to_ascii_uppercase())),
        (Some('b'), _) | (_, Some('s')) => (first, second),
        _ => (second, first),
    };
    Ok((birth.strip_prefix('b').unwrap_or(birth), survival.strip_prefix('s').unwrap_or(survival)))
}

/// Parses the birth or the survival part of a rule, such as `2-a3`, into a table that says for each neighbourhood index
/// whether the condition holds. `neighbours` is the bit mask of the cells that are counted. The error says what is
/// wrong.
fn parse_half(mut half: &str, neighbours: usize) -> Result<[bool; 512], String> {
    /// The letters after one neighbour count, such as the `-a` of `2-a`.
    struct Letters {
        /// The indices of the neighbourhoods that the letters name.
        named: Vec<usize>,
        /// Whether the named neighbourhoods are the exceptions, as after a minus sign. A count with no letters has this
        /// flag set, and names no exceptions.
        excludes: bool,
    }
    // The letters for each neighbour count from 0 to 8, or `None` if the count is absent. As in Golly, a count that is
    // given twice has the letters of both.
    let mut terms: [Option<Letters>; 9] = Default::default();
    while let Some(digit) = half.chars().next() {
        let most = neighbours.count_ones();
        let count = digit.to_digit(10).ok_or_else(|| format!("expected a count from 0 to {most}, found {digit:?}"))?;
        if count > most {
            return Err(format!("a cell has only {most} neighbours, so {count} is too many"));
        }
        let after_digit = &half[1..];
        let next_digit = after_digit.find(|c: char| c.is_ascii_digit()).unwrap_or(after_digit.len());
        let (letters, rest) = after_digit.split_at(next_digit);
        half = rest;
        let more = named_shapes(count, letters.strip_prefix('-').unwrap_or(letters), neighbours)?;
        let Letters { named, excludes } =
            terms[count as usize].get_or_insert(Letters { named: Vec::new(), excludes: true });
        if !more.is_empty() {
            if !named.is_empty() && *excludes != letters.starts_with('-') {
                return Err(format!("{count} has letters both with a minus sign and without one"));
            }
            named.extend(more);
            named.sort_unstable();
            named.dedup();
            *excludes = letters.starts_with('-');
        }
    }
    Ok(std::array::from_fn(|index| {
        let term = &terms[(index & neighbours).count_ones() as usize];
        term.as_ref().is_some_and(|Letters { named, excludes }| named.contains(&(index & neighbours)) != *excludes)
    }))
}

/// The indices of all the neighbourhoods named by `letters`, which follow `count` in a rule, as `ce` does in `B2ce`.
/// `neighbours` is the bit mask of the cells that are counted. The error says which character is not allowed.
fn named_shapes(count: u32, letters: &str, neighbours: usize) -> Result<Vec<usize>, String> {
    let defined = if letters.is_empty() { Vec::new() } else { self::letters(count, neighbours) };
    let allowed: String = defined.iter().map(|(letter, _)| letter).collect();
    let mut named = Vec::new();
    for letter in letters.chars() {
        if letter == '-' {
            return Err(format!("a minus sign goes straight after its count, as in {count}-ce"));
        }
        if matches!(letter, 'v' | 'h') {
            return Err("V or H goes last".into());
        }
        if !letter.is_ascii_alphabetic() {
            return Err(format!("unexpected {letter:?} after {count}"));
        }
        if neighbours == VON_NEUMANN {
            return Err("V rules take no letters after their counts".into());
        }
        match defined.iter().find(|(name, _)| *name == letter) {
            Some((_, images)) => named.extend(images),
            None if allowed.is_empty() => return Err(format!("{count} takes no letters, but has {letter:?}")),
            None => return Err(format!("{count} takes the letters {allowed}, not {letter:?}")),
        }
    }
    Ok(named)
}

/// Writes the rule with a suffix V or H, as in `B2/S34H`, if it depends only on the number of live von Neumann or
/// hexagonal neighbours. Otherwise returns `None`.
pub(super) fn print_counted(rule: &TwoStateRule) -> Option<String> {
    [(VON_NEUMANN, 'V'), (HEXAGONAL, 'H')].into_iter().find_map(|(neighbours, suffix)| {
        let half = |centre: usize| -> String {
            let example = |count: u32| (0..512).find(|&index| index & !neighbours == 0 && index.count_ones() == count);
            let holds = |&count: &u32| example(count).is_some_and(|index| rule.next(index | centre));
            (0..=8).filter(holds).map(|count| count.to_string()).collect()
        };
        let text = format!("B{}/S{}{suffix}", half(0), half(TwoStateRule::CENTRE));
        (parse(&text.to_ascii_lowercase()).as_ref() == Ok(rule)).then_some(text)
    })
}

/// Writes an isotropic rule in Hensel notation, such as `B2-a/S12`, with letters only where they are needed.
pub(super) fn print_isotropic(rule: &TwoStateRule) -> String {
    print_lettered(rule, MOORE, |count| shapes(count).collect())
}

/// Writes the rule with a hexagon's letters, as in `B2o/S2m34H`, or returns `None` if they cannot express it.
pub(super) fn print_hexagonal(rule: &TwoStateRule) -> Option<String> {
    let examples = |count| ring_letters(count).into_iter().map(|(letter, images)| (letter, images[0])).collect();
    let text = print_lettered(rule, HEXAGONAL, examples) + "H";
    (parse(&text.to_ascii_lowercase()).as_ref() == Ok(rule)).then_some(text)
}

/// Writes the birth and survival counts of a rule on these `neighbours`, with letters where they are needed. `examples`
/// gives the letters for a count, each with one neighbourhood that it names.
fn print_lettered(rule: &TwoStateRule, neighbours: usize, examples: impl Fn(u32) -> Vec<(char, usize)>) -> String {
    let term = |centre: usize, count: u32| {
        let examples = examples(count);
        if examples.is_empty() {
            // All the arrangements of this many neighbours are alike, so any one stands for them.
            let any = crate::ones(neighbours as u64).take(count as usize).map(|bit| 1 << bit).sum::<usize>();
            return if rule.next(any | centre) { count.to_string() } else { String::new() };
        }
        let letters = |wanted: bool| -> String {
            examples.iter().filter(|&&(_, shape)| rule.next(shape | centre) == wanted).map(|&(name, _)| name).collect()
        };
        let with = letters(true);
        let without = letters(false);
        // If both ways are as long, Golly lists Hensel's letters, while LifeViewer takes the minus sign for a hexagon.
        if without.is_empty() {
            count.to_string()
        } else if with.is_empty() {
            String::new()
        } else if with.len() <= without.len() + usize::from(neighbours == MOORE) {
            format!("{count}{with}")
        } else {
            format!("{count}-{without}")
        }
    };
    let half = |centre: usize| -> String { (0..=neighbours.count_ones()).map(|count| term(centre, count)).collect() };
    format!("B{}/S{}", half(0), half(TwoStateRule::CENTRE))
}

/// Writes a Generations rule from the notation of its two-state `base` and its number of `states`. Survival comes
/// first, so `B2/S345` with 4 states is `345/2/4`. Any other notation just gets the number appended.
pub(super) fn with_states(base: &str, states: usize) -> String {
    let Some((birth, rest)) = base.strip_prefix('B').and_then(|rest| rest.split_once("/S")) else {
        return format!("{base}/{states}");
    };
    let (survival, neighbourhood) = rest.split_at(rest.trim_end_matches(['H', 'V']).len());
    format!("{survival}/{birth}/{states}{neighbourhood}")
}
