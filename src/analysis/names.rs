//! What common objects and groups of them are called.

use glidefield_format::apgcode;
use glidefield_model::{Rule, TwoStateRule};

use super::shape;

/// The apgcodes and names of objects, under the rule in which they got those names. A still life has its name under any
/// rule in which it is one.
#[rustfmt::skip]
const OBJECTS: [(&str, &[(&str, &str)]); 4] = [
    ("B3/S23", &[
        ("xs4_33", "block"), ("xs6_696", "beehive"), ("xs7_2596", "loaf"), ("xs5_253", "boat"), ("xs6_356", "ship"),
        ("xs4_252", "tub"), ("xs8_6996", "pond"), ("xs7_25ac", "long boat"), ("xs12_g8o653z11", "ship-tie"),
        ("xs6_25a4", "barge"), ("xs14_g88m952z121", "half-bakery"), ("xs8_69ic", "mango"), ("xs7_178c", "eater"),
        ("xs8_25ak8", "long barge"), ("xs6_39c", "aircraft carrier"), ("xs6_bd", "snake"), ("xs8_35ac", "long ship"),
        ("xs16_g88m996z1221", "bi-pond"), ("xs10_g8o652z01", "boat-tie"), ("xs14_69bqic", "paperclip"),
        ("xs9_31ego", "integral sign"), ("xs8_3pm", "shillelagh"), ("xs14_g88b96z123", "big S"), ("xs9_4aar", "hat"),
        ("xs8_312ko", "canoe"), ("xs8_178k8", "tub with tail"), ("xs18_rhe0ehr", "dead spark coil"),
        ("xs10_178kk8", "beehive with tail"), ("xs15_354cgc453", "moose antlers"), ("xs10_32qr", "block on table"),
        ("xs19_4aar0rbzx121", "eater 2"), ("xs10_69ar", "loop"), ("xs7_3lo", "long snake"),
        ("xs16_69egmiczx1", "scorpion"), ("xs11_g0s453z11", "elevener"), ("xs12_4alla4", "honeycomb"),
        ("xs8_32qk", "hook with tail"), ("xs9_178kc", "cis-boat with tail"), ("xs9_178ko", "trans-boat with tail"),
        ("xs14_j1u066z11", "block and dock"), ("xs16_j1u0696z11", "beehive and dock"), ("xs12_raar", "table on table"),
        ("xp2_7", "blinker"), ("xp2_7e", "toad"), ("xp2_318c", "beacon"), ("xp2_2a54", "clock"),
        ("xp2_31ago", "bipole"), ("xp2_rhewehr", "spark coil"),
        ("xp3_co9nas0san9oczgoldlo0oldlogz1047210127401", "pulsar"),
        ("xp3_695qc8zx33", "jam"), ("xp3_4hh186z07", "caterer"), ("xp4_37bkic", "mold"), ("xp4_ssj3744zw3", "mazing"),
        ("xp5_idiidiz01w1", "octagon 2"), ("xp6_ccb7w66z066", "unix"), ("xp8_gk2gb3z11", "figure eight"),
        ("xp15_4r4z4r4", "pentadecathlon"), ("xp30_w33z8kqrqk8zzzw33", "queen bee shuttle"),
        ("xp30_w33z8kqrqk8zzzx33", "queen bee shuttle"),
        ("xq4_153", "glider"), ("xq4_6frc", "lightweight spaceship"), ("xq4_27dee6", "middleweight spaceship"),
        ("xq4_27deee6", "heavyweight spaceship"), ("xq7_3nw17862z6952", "loafer"),
        ("xq10_o5995ozes88sezw33", "copperhead"),
    ]),
    ("B3/S2-i34q", &[("xq5_27", "T ship"), ("xq4_1ba4", "ant")]),
    ("B2/S", &[("xq1_69", "moon"), ("xp2_12", "duoplet")]),
    ("B/S012345678", &[
        ("xs1_1", "dot"), ("xs2_3", "domino"), ("xs2_12", "duoplet"), ("xs3_13", "pre-block"), ("xs3_7", "I-tromino"),
        ("xs4_27", "T-tetromino"), ("xs4_f", "I-tetromino"),
    ]),
];

/// Familiar arrangements of several equal objects, the largest first. Each entry has the apgcode of the whole, the
/// apgcode of one of its objects, and the arrangement's name.
pub(super) const CONSTELLATIONS: [(&str, &str, &str); 7] = [
    ("xs28_g88m952g8gz1218kid221", "xs14_g88m952z121", "bakery"),
    ("xs24_y1696z2552wgw2552zy1343", "xs6_696", "honey farm"),
    ("xs24_g8o653wggz11wokc321", "xs12_g8o653z11", "fleet"),
    ("xp2_s01110szgy1gz3088803", "xp2_7", "interchange"),
    ("xs16_0ggydgj3zop1yd11", "xs4_33", "blockade"),
    ("xp2_s01110szw222", "xp2_7", "traffic light"),
    ("xs8_rr", "xs4_33", "bi-block"),
];

/// Whether the object with the apgcode `code` goes through the same phases under `rule` as under `home`, the rule in
/// which it was named. A still life (`xs`) always passes. `None` if the code cannot be read.
fn is_same_in(code: &str, rule: &TwoStateRule, home: &TwoStateRule) -> Option<bool> {
    let period = if code.starts_with("xs") { 0 } else { code[2..].split_once('_')?.0.parse().ok()? };
    let mut cells = apgcode::cells(code)?.sorted();
    for _ in 0..period {
        let under_rule = shape::step(&cells, rule);
        cells = shape::step(&cells, home);
        if under_rule != cells {
            return Some(false);
        }
    }
    Some(true)
}

/// The common name, such as `glider`, of the object with the apgcode `code`. `None` if it has none, or behaves
/// differently under `rule` than under the rule in which it was named.
pub fn name_of(code: &str, rule: &TwoStateRule) -> Option<&'static str> {
    OBJECTS.iter().find_map(|(home, objects)| {
        let &(_, name) = objects.iter().find(|(known, _)| *known == code)?;
        is_same_in(code, rule, &home.parse().ok()?)?.then_some(name)
    })
}

/// The common name of the object with the apgcode `code`, under a `rule` of any family. Where states are more than dead
/// and live, only still lifes have names, since nothing else goes through the phases that earned its name.
pub fn name_under(code: &str, rule: &Rule) -> Option<&'static str> {
    let base = rule.base()?;
    let is_plain = rule.two_states().is_some() || rule.has_marks();
    name_of(code, &base).filter(|_| is_plain || code.starts_with("xs"))
}

/// The apgcode of the object whose common name is `name`, in upper or lower case.
pub fn code_of(name: &str) -> Option<&'static str> {
    let mut objects = OBJECTS.iter().flat_map(|(_, objects)| objects.iter());
    objects.find(|(_, known)| known.eq_ignore_ascii_case(name)).map(|(code, _)| *code)
}

/// `text`, followed by the object's common name in brackets if the last word of `text` is the apgcode of an object that
/// has a name under `rule`.
pub fn with_name(text: &str, rule: &Rule) -> String {
    let name = text.rsplit(' ').next().and_then(|code| name_under(code, rule));
    name.map_or(text.to_owned(), |name| format!("{text} ({name})"))
}

/// An English phrase for `count` objects called `name`, such as `a block` or `3 loaves`. A name with no simple plural
/// gives `3 × name`.
pub(super) fn counted(count: usize, name: &str) -> String {
    if count == 1 {
        if name.ends_with('s') || name.contains('_') {
            return name.to_owned();
        }
        let article = if name.starts_with(['a', 'e', 'i', 'o', 'I']) { "an" } else { "a" };
        return format!("{article} {name}");
    }
    let is_phrase = [" with ", " on ", " and ", "_"].iter().any(|word| name.contains(word));
    if is_phrase || name.ends_with(['s', 'S', 'x', '2']) {
        return format!("{count} × {name}");
    }
    if name == "loaf" {
        return format!("{count} loaves");
    }
    match name.strip_suffix('y') {
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {name}s"),
    }
}

#[cfg(test)]
mod tests {
    use glidefield_model::{Pattern, Setting};

    use super::*;
    use crate::{Identity, identify};

    #[test]
    fn each_code_is_that_of_its_own_cells() {
        for (home, objects) in OBJECTS {
            for (code, name) in objects {
                let setting = Setting { rule: home.parse().unwrap(), ..Setting::default() };
                let pattern = Pattern::new(setting, apgcode::cells(code).expect(name));
                let found = identify(&pattern, 64, &Default::default(), &Default::default()).unwrap();
                assert!(
                    matches!(&found, Identity::Repeats { apgcode: Some(own), .. } if own == code),
                    "{name}: {found}"
                );
            }
        }
    }

    #[test]
    fn a_name_holds_wherever_the_object_behaves_the_same() {
        let name = |code, rule: &str| name_of(code, &rule.parse().unwrap());
        assert_eq!([name("xq4_153", "B36/S23"), name("xs4_33", "B2/S3")], [Some("glider"), Some("block")]);
        assert_eq!([name("xp2_7", "B1e/S1"), name("xq5_27", "B3/S23"), name("xs4_17", "B/S1")], [None; 3]);
    }
}
