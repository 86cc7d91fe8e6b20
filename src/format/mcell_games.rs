//! MCell's games that are only other spellings of rules that glidefield runs. Each is rewritten in our notation.

use glidefield_model::{Family, Rule, TwoStateRule};

use super::strings::quoted;

type Rewrite = fn(&str) -> Result<String, String>;

/// A family of rules in MCell.
pub(super) struct Game {
    /// The name on the line `#GAME`.
    pub name: &'static str,
    /// Rewrites the text of `#RULE`, in capitals, or says what is wrong with it. `None` if we read it as it is.
    pub rewrite: Option<Rewrite>,
}

pub(super) static GAMES: [Game; 8] = [
    Game { name: "Life", rewrite: None },
    Game { name: "Generations", rewrite: None },
    Game { name: "Larger than Life", rewrite: None },
    Game { name: "Margolus", rewrite: None },
    Game { name: "Vote for Life", rewrite: Some(vote) },
    Game { name: "Weighted Life", rewrite: Some(weighted_life) },
    Game { name: "Weighted Generations", rewrite: Some(weighted_generations) },
    Game { name: "General binary", rewrite: Some(general_binary) },
];

/// The fields of a rule, which have commas between them.
fn fields(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|field| !field.is_empty())
}

fn unknown(field: &str) -> String {
    format!("the rule has an unknown field, {}", quoted(field))
}

fn number<T: std::str::FromStr>(digits: &str) -> Result<T, String> {
    digits.parse().map_err(|_| format!("expected a small number in the rule, found {}", quoted(digits)))
}

/// Numbers with semicolons between them.
fn numbers<T: std::str::FromStr>(list: &str) -> Result<Vec<T>, String> {
    list.split(';').filter(|item| !item.is_empty()).map(number).collect()
}

/// `46789`: the numbers of live cells among the nine at which a cell is next live.
fn vote(text: &str) -> Result<String, String> {
    let mut totals = 0u16;
    for digit in text.chars() {
        totals |= 1 << digit.to_digit(10).ok_or_else(|| format!("expected only digits, found {}", quoted(text)))?;
    }
    Ok(TwoStateRule::totalistic(totals, totals >> 1).to_string())
}

/// The notation of the rule that is `base` with this many `states` of decay. Fewer than 3 mean none.
fn with_decay(base: TwoStateRule, states: u16) -> Result<String, String> {
    Ok(Rule::new(Family::Generations(base, states.max(2).into()))?.to_string())
}

/// `NW5,NN1,…,SE5,HI0,RS2,RS3,RB7`: nine weights, the states, and each sum for survival and for birth. As in MCell, a
/// negative sum counts as 0, and 0 never gives birth.
fn weighted_life(text: &str) -> Result<String, String> {
    const PLACES: [&str; 9] = ["NW", "NN", "NE", "WW", "ME", "EE", "SW", "SS", "SE"];
    let mut weights: [i16; 9] = [1, 1, 1, 1, 0, 1, 1, 1, 1];
    let mut states = 2;
    let mut survival: Vec<i32> = Vec::new();
    let mut birth: Vec<i32> = Vec::new();
    for field in fields(text) {
        let (key, value) = field.split_at_checked(2).ok_or_else(|| unknown(field))?;
        match key {
            "HI" => states = number(value)?,
            "RS" => survival.push(number(value)?),
            "RB" => birth.push(number(value)?),
            _ => {
                let place = PLACES.iter().position(|&place| place == key).ok_or_else(|| unknown(field))?;
                weights[place] = number(value)?;
            }
        }
    }
    let base = TwoStateRule::from_fn(|index| {
        let sum: i32 = (0..9).filter(|place| index & 256 >> place != 0).map(|place| i32::from(weights[place])).sum();
        if index & TwoStateRule::CENTRE == 0 { sum > 0 && birth.contains(&sum) } else { survival.contains(&sum.max(0)) }
    });
    with_decay(base, states)
}

/// `WeightedGen,C4,SW0;2;0;1,PW1;1;1;1;1;1;1;1,RS6;7,RB4`: the states, a weight for each, one for each neighbour, and
/// the sums for survival and for birth. It becomes a range rule with listed weights.
fn weighted_generations(text: &str) -> Result<String, String> {
    let mut states: u16 = 2;
    let mut values: Vec<u8> = Vec::new();
    let mut weights: Vec<u8> = vec![1; 8];
    let mut survival: Vec<u32> = Vec::new();
    let mut birth: Vec<u32> = Vec::new();
    for field in fields(text).filter(|&field| field != "WEIGHTEDGEN") {
        match field.split_at_checked(2) {
            _ if let Some(digits) = field.strip_prefix('C') => states = number::<u16>(digits)?.max(2),
            Some(("SW", list)) => values = numbers(list)?,
            Some(("PW", list)) => weights = numbers(list)?,
            Some(("RS", list)) => survival = numbers(list)?,
            Some(("RB", list)) => birth = numbers(list)?,
            _ => return Err(unknown(field)),
        }
    }
    if weights.len() != 8 || values.iter().chain(&weights).any(|&weight| weight > 15) {
        return Err("PW needs 8 weights, and no weight can be above 15".into());
    }
    weights.insert(4, 0);
    values.resize(states.into(), 0);
    // MCell allows a sum that can never be reached, and a range rule does not.
    let most = u32::from(weights.iter().sum::<u8>()) * u32::from(values.iter().copied().max().unwrap_or(0));
    let [survival, birth] = [survival, birth]
        .map(|sums| sums.iter().filter(|&&sum| sum <= most).map(u32::to_string).collect::<Vec<_>>().join(","));
    let weights: String = weights.iter().map(|weight| format!("{weight:02X}")).collect();
    let values: String = values.iter().map(|value| format!("{value:X}")).collect();
    Ok(format!("R1,C{states},S{survival},B{birth},NW{weights},{values}"))
}

/// `C0,NN,S16b,B4ab3ab7a`: the states, the neighbourhood, and whether a cell survives and is born among each set of
/// neighbours. A set's number has a bit for each neighbour, clockwise from the north.
fn general_binary(text: &str) -> Result<String, String> {
    let mut states: u16 = 2;
    let mut ring: &[usize] = &[128, 64, 8, 1, 2, 4, 32, 256];
    let mut survival = Vec::new();
    let mut birth = Vec::new();
    for field in fields(text) {
        match field.split_at_checked(1) {
            Some(("C", digits)) => states = number(digits)?,
            Some(("N", "M")) => {}
            Some(("N", "N")) => ring = &[128, 8, 2, 32],
            Some(("S", runs)) => survival = expanded(runs)?,
            Some(("B", runs)) => birth = expanded(runs)?,
            _ => return Err(unknown(field)),
        }
    }
    let base = TwoStateRule::from_fn(|index| {
        let set = ring.iter().rev().fold(0, |set, cell| set << 1 | usize::from(index & cell != 0));
        let answers = if index & TwoStateRule::CENTRE == 0 { &birth } else { &survival };
        answers.get(set) == Some(&true)
    });
    with_decay(base, states)
}

/// The answers in `runs`, such as `4AB`, where A is no and B is yes.
fn expanded(runs: &str) -> Result<Vec<bool>, String> {
    let mut answers = Vec::new();
    for run in runs.split_inclusive(['A', 'B']) {
        let digits = run.strip_suffix(['A', 'B']).ok_or_else(|| format!("expected a or b after {}", quoted(run)))?;
        let length: usize = if digits.is_empty() { 1 } else { number(digits)? };
        if length > 256 - answers.len() {
            return Err("the rule lists more than 256 sets of neighbours".into());
        }
        answers.extend(std::iter::repeat_n(run.ends_with('B'), length));
    }
    Ok(answers)
}
