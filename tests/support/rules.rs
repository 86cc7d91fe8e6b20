//! Rules and grids, by name and at random.

use glidefield_format::Rules;
use glidefield_model::Rule;

/// The rule of this name or notation, which may be a built-in table.
pub fn named(rule: &str) -> Rule {
    Rules::default().find(rule).unwrap().0.rule
}

/// How many notations of two-state rules [`random_rule`] writes.
pub const FAMILIES: usize = 8;

/// The text of a random rule from family number `family`, of which there are [`FAMILIES`].
pub fn random_rule(family: usize, rng: &mut fastrand::Rng) -> String {
    const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const LETTERS: [&str; 5] = ["", "ce", "cekain", "cekainyqjr", "cekainyqjrtwz"];
    let mut half = |most: usize, lettered: bool| {
        let mut text = String::new();
        for count in 0..=most {
            if rng.bool() {
                text += &count.to_string();
                let letters: String =
                    LETTERS[count.min(8 - count)].chars().filter(|_| lettered && rng.bool()).collect();
                text += if !letters.is_empty() && rng.bool() { "-" } else { "" };
                text += &letters;
            }
        }
        text
    };
    match family {
        0 | 1 => format!("B{}/S{}", half(8, family == 1), half(8, family == 1)),
        2 => format!("B{}/S{}V", half(4, false), half(4, false)),
        3 => format!("B{}/S{}H", half(6, false), half(6, false)),
        4 => format!("W{}", 2 * rng.u8(..128)),
        _ => (0..[6, 22, 86][family - 5]).fold("MAP".into(), |map, _| map + &BASE64[rng.usize(..64)..][..1]),
    }
}

/// How many kinds of grid [`random_grid`] writes.
pub const GRIDS: usize = 14;

/// The suffix of a grid of kind number `kind`, of which there are [`GRIDS`].
pub fn random_grid(kind: usize, w: u32, h: u32, rng: &mut fastrand::Rng) -> String {
    let shift = rng.i32(-40..40);
    let suffixes: [String; GRIDS] = [
        ":".into(),
        format!(":P{w},{h}"),
        format!(":P{w},0"),
        format!(":T{w},{h}"),
        format!(":T0,{h}"),
        format!(":T{w},0"),
        format!(":T{w}{shift:+},{h}"),
        format!(":T{w},{h}{shift:+}"),
        format!(":K{w}*,{h}"),
        format!(":K{w},{h}*"),
        format!(":K{w}*{shift:+},{h}"),
        format!(":K{w},{h}*{shift:+}"),
        format!(":C{w},{h}"),
        format!(":S{w}"),
    ];
    suffixes[kind].clone()
}

/// A rule under which a lone cell in state 1 goes to `state`.
/// A table called Test, under which a lone live cell turns to `state`.
pub fn turning_to(state: u8) -> String {
    format!("@RULE Test\n@TABLE\nn_states:9\nneighborhood:vonNeumann\nsymmetries:none\n1,0,0,0,0,{state}\n")
}

/// A soup under this rule stays busy. Birth and survival are at about 20% to 50% of the neighbourhood.
pub fn busy_rule(range: u64) -> String {
    let cells = (2 * range + 1).pow(2);
    format!("R{range},C0,M1,S{0}..{1},B{0}..{2},NM", cells / 5, cells / 2, cells * 99 / 200)
}
