//! Notations that list a table entry by entry: Golly's `MAP`, Wolfram's numbers, and 512 characters of `.` and `#`.

use base64::Engine as _;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use super::TwoStateRule;
use super::wolfram::complement;

/// The base64 of Golly's `MAP` rules: no padding, and the spare bits of the last character need not be zero.
const BASE64: GeneralPurpose = GeneralPurpose::new(&STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

/// For a von Neumann, a hexagonal and a Moore `MAP` rule: the cells that make up an index into the `MAP`, from its high
/// bit down. Each cell is given by its bit in a 3 × 3 neighbourhood, from 256 at the north-west to 1 at the south-east.
/// The hexagonal order is not reading order; it is what Golly does.
const ORDERS: [&[usize]; 3] = [&[128, 32, 16, 8, 2], &[2, 1, 32, 16, 8, 256, 128], &[256, 128, 64, 32, 16, 8, 4, 2, 1]];

/// Converts the 9-bit `index` of a neighbourhood to a position in a `MAP` rule's bit string. `order` lists the bits of
/// `index` that make up that position, most significant first.
fn entry(order: &[usize], index: usize) -> usize {
    order.iter().fold(0, |entry, weight| entry * 2 + usize::from(index & weight != 0))
}

/// Parses the base64 text that follows `MAP` in a rule. Its length tells which neighbourhood it is for. The error says
/// what is wrong with the text. `MAP` is Golly's notation that lists a rule's next states, a bit each.
pub(super) fn parse_map(text: &str) -> Result<TwoStateRule, String> {
    // `ORDERS` gives, for the von Neumann, hexagonal and Moore neighbourhoods, the cells that make up a position in the
    // rule's list of next states.
    let text = text.strip_suffix("==").unwrap_or(text);
    if let Some(stray) = text.chars().find(|&c| !c.is_ascii_alphanumeric() && c != '+' && c != '/') {
        return Err(format!("a MAP holds only A-Z, a-z, 0-9, + and /, not {stray:?}"));
    }
    let order = ORDERS.into_iter().find(|order| (1usize << order.len()).div_ceil(6) == text.len());
    let order = order.ok_or_else(|| {
        format!("a MAP has 86 characters (22 if hexagonal, 6 if von Neumann), and this one has {}", text.len())
    })?;
    let bytes = BASE64.decode(text).map_err(|error| error.to_string())?;
    Ok(TwoStateRule::from_fn(|index| bytes[entry(order, index) / 8] << (entry(order, index) % 8) & 128 != 0))
}

/// Writes `rule` in Golly's `MAP` notation, using the smallest neighbourhood that can express it.
pub(super) fn print_map(rule: &TwoStateRule) -> String {
    print_map_in(rule, rule)
}

/// Writes `rule` in Golly's `MAP` notation, using the smallest neighbourhood (von Neumann, hexagonal or Moore) that
/// holds every neighbour on which the rule `other` depends. `MAP` lists the next states in base64, a bit each.
pub(super) fn print_map_in(rule: &TwoStateRule, other: &TwoStateRule) -> String {
    // `ORDERS` gives each neighbourhood's cells as bits of a 3 × 3 index.
    let needed = other.neighbours();
    let order = ORDERS.into_iter().find(|order| needed & !order.iter().sum::<usize>() == 0).unwrap_or(ORDERS[2]);
    let mut bytes = vec![0u8; 1 << (order.len() - 3)];
    for at in (0..512).filter(|&index| rule.next(index)).map(|index| entry(order, index)) {
        bytes[at / 8] |= 128 >> (at % 8);
    }
    format!("MAP{}", BASE64.encode(bytes))
}

/// Wolfram's one-dimensional rule `number` as a rule on the plane. Live cells stay live, and a dead cell is born
/// according to the three cells above it, so the generations of a row are drawn downward.
fn wolfram(number: u8) -> TwoStateRule {
    TwoStateRule::from_fn(|index| index & TwoStateRule::CENTRE != 0 || number >> (index >> 6) & 1 == 1)
}

/// Parses the number of a Wolfram rule, such as the `30` of `W30`. An odd number must be above 128. The error says what
/// is wrong with the text.
pub(super) fn parse_wolfram(digits: &str) -> Result<TwoStateRule, String> {
    match digits.parse::<u8>() {
        Ok(number) if number % 2 == 0 => Ok(wolfram(number)),
        Ok(number) => Ok(wolfram(complement(number))),
        Err(_) => Err("a Wolfram number is from 0 to 255".into()),
    }
}

/// Writes the rule as a Wolfram rule, such as `W30`, or returns `None` if it is not one.
pub(super) fn print_wolfram(rule: &TwoStateRule) -> Option<String> {
    let number = (1..8).map(|above| u8::from(rule.next(above << 6)) << above).sum();
    (*rule == wolfram(number)).then(|| format!("W{number}"))
}

/// Parses 512 characters that give the next state for each 3 × 3 neighbourhood: `.` for dead, and `#` for live. The
/// error says what is wrong with the text.
pub(super) fn parse_table(text: &str) -> Result<TwoStateRule, String> {
    if let Some((at, stray)) = text.chars().enumerate().find(|&(_, c)| c != '.' && c != '#') {
        return Err(format!("a table holds only . and #, and character {} is {stray:?}", at + 1));
    }
    if text.len() != 512 {
        return Err(format!("a table has 512 characters, and this one has {}", text.len()));
    }
    Ok(TwoStateRule::from_fn(|index| text.as_bytes()[index] == b'#'))
}
