//! Our own comment, which holds whatever a format has no field for. Other programs ignore it.
//!
//! ```text
//! #C:glidefield/1 board=64x48 border=live position=3,-7 generation=12
//! ```

use glidefield_model::rule::RuleSpec;
use glidefield_model::{BigPoint, Border, Grid, Pattern, Setting, Topology};
use num_bigint::BigInt;

use super::error::ReadError;
use super::label::labelled_rule;
use super::strings::{after, big_number, is_blank, quoted};
use super::written_text::written_comments;

/// Identifies glidefield's metadata comment. It stands between the comment prefix, such as `#C`, and the version.
const TAG: &str = ":glidefield/";
const VERSION: &str = "1";

/// A pattern's metadata: all but its cells and comments. A field is `None` if the file does not give it.
#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    pub rule: Option<RuleSpec>,
    pub board: Option<Topology>,
    pub border: Option<Border>,
    pub background: Option<bool>,
    pub position: Option<BigPoint>,
    pub generation: Option<BigInt>,
    pub name: Option<String>,
}

/// The version in `word`, if `word` starts glidefield's metadata comment: `#C:glidefield/1` gives `1`.
pub(super) fn version_in(word: &str) -> Option<&str> {
    ["#C", "#D", "!", ""].into_iter().find_map(|mark| after(after(word, mark)?, TAG))
}

pub(super) fn parse_position(text: &str) -> Result<BigPoint, ReadError> {
    let pair = text.split_once(',');
    let (x, y) = pair.ok_or_else(|| malformed!("expected a position x,y, found {}", quoted(text)))?;
    Ok(BigPoint { x: big_number(x, "a coordinate")?, y: big_number(y, "a coordinate")? })
}

/// Whether Golly assumes a live background. It does under a rule with B0 (birth with no neighbours): in every
/// generation if a live background stays live, and otherwise in odd generations.
pub fn golly_background(setting: &Setting) -> bool {
    setting.rule.next_uniform(false) && (setting.rule.next_uniform(true) || setting.generation.bit(0))
}

/// The Golly grid with the same size and joined edges as a bounded or torus `board`. `None` for any other board.
pub(super) fn as_golly_grid(board: &Topology) -> Option<Topology> {
    match *board {
        Topology::Bounded { width, height, .. } | Topology::Torus { width, height } => {
            Some(Topology::Grid(Grid { width, height, join: board.join() }))
        }
        _ => None,
    }
}

impl Extras {
    /// The metadata in which `pattern` differs from a reader's defaults: Conway's rule on the plane, at generation 0.
    /// The `background` (whether empty space is live) is recorded only if Golly would assume otherwise. A Golly grid
    /// goes in the rule's suffix, and not in `board`.
    pub(crate) fn of(pattern: &Pattern) -> Self {
        let setting = &pattern.setting;
        // If a comment says `Rule: …`, even Conway's rule must be written, or a reader would take the comment's rule.
        let has_label = || written_comments(pattern).iter().any(|comment| labelled_rule(comment).is_some());
        let Setting { topology, background, .. } = setting;
        Self {
            rule: Some(RuleSpec::of(setting)).filter(|spec| *spec != RuleSpec::default() || has_label()),
            board: Some(*topology).filter(|board| !matches!(board, Topology::Plane | Topology::Grid(_))),
            border: match *topology {
                Topology::Bounded { border, .. } if border != Border::Dead => Some(border),
                _ => None,
            },
            background: (*background != golly_background(setting)).then_some(*background),
            generation: Some(setting.signed_generation()).filter(|generation| *generation != BigInt::ZERO),
            ..Self::default()
        }
    }

    /// Stores the `key=value` `fields` of glidefield's metadata comment in `self`. The rule is not stored, but returned
    /// unparsed, if there is one. An unknown `version` or key is an error.
    pub(crate) fn read<'a>(&mut self, version: &str, mut fields: &'a str) -> Result<Option<&'a str>, ReadError> {
        let mut rule = None;
        if version != VERSION {
            return Err(malformed!("a later glidefield saved this, as version {}", quoted(version)));
        }
        while let Some((key, rest)) = fields.split_once('=') {
            let (value, remainder) = rest.split_once(is_blank).unwrap_or((rest, ""));
            fields = remainder;
            match (key.trim_matches(is_blank).to_ascii_lowercase().as_str(), value.to_ascii_lowercase().as_str()) {
                ("rule", _) => rule = Some(value),
                ("board", _) => self.board = Some(value.parse()?),
                ("border", "follow-live") => self.border = Some(Border::Follow { live: true }),
                ("border", _) => self.border = Some(value.parse()?),
                ("background", colour @ ("dead" | "live")) => self.background = Some(colour == "live"),
                ("position", _) => self.position = Some(parse_position(value)?),
                ("generation", _) => self.generation = Some(big_number(value, "a generation")?),
                // The pattern's name is the last field of the metadata comment, and runs to the end of the line.
                ("name", _) => {
                    self.name = Some(rest.to_owned());
                    break;
                }
                _ => return Err(malformed!("unknown field {}={}", quoted(key), quoted(value))),
            }
        }
        Ok(rule)
    }

    /// glidefield's metadata comment, without the format's comment prefix such as `#C`. `None` if no field is set.
    pub(crate) fn comment(&self) -> Option<String> {
        let fields = [
            self.rule.as_ref().map(|rule| format!("rule={rule:#}")),
            self.board.map(|board| format!("board={board}")),
            self.border.map(|border| match border {
                Border::Follow { live: true } => "border=follow-live".to_owned(),
                _ => format!("border={border}"),
            }),
            self.background.map(|live| format!("background={}", if live { "live" } else { "dead" })),
            self.position.as_ref().map(|BigPoint { x, y }| format!("position={x},{y}")),
            self.generation.as_ref().map(|generation| format!("generation={generation}")),
            self.name.as_ref().map(|name| format!("name={name}")),
        ];
        let fields: Vec<String> = fields.into_iter().flatten().collect();
        (!fields.is_empty()).then(|| format!("{TAG}{VERSION} {}", fields.join(" ")))
    }

    /// A warning, if a program that skips glidefield's metadata comment would evolve the pattern differently.
    /// `suffixed` says that a finite board has also been written as a suffix on the rule, where other programs see it.
    /// `self` holds the settings that are saved in that comment.
    pub(crate) fn notices(&self, suffixed: bool) -> Vec<String> {
        let finite = self.board.is_some_and(|board| as_golly_grid(&board).is_some());
        let mut hidden = Vec::new();
        if self.rule.as_ref().is_some_and(|rule| *rule != RuleSpec::default()) {
            hidden.push("rule");
        }
        if finite && !suffixed {
            hidden.push("board");
        }
        if self.border.is_some() {
            hidden.push("border colour");
        }
        if self.background.is_some() {
            hidden.push("background");
        }
        if hidden.is_empty() {
            return Vec::new();
        }
        vec![format!("saved only in a comment, which other programs ignore: the {}", hidden.join(", the "))]
    }
}
