//! The answer to "what is this pattern?", and its wording.

use std::fmt;

use glidefield_model::{Point, Rule};

use super::{Speed, with_name};

/// The most kinds of object that a printed census lists.
const MAX_LISTED_KINDS: usize = 30;
/// The most characters of an apgcode that a printed census shows.
const MAX_CODE_CHARS: usize = 64;

/// What a pattern is. Generations count from the pattern as it was given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Identity {
    /// The pattern comes back to its first shape: it is a still life, an oscillator or a spaceship.
    Repeats {
        /// The generations after which the pattern comes back.
        period: u64,
        /// How far the pattern moves in one period, in cells rightwards and downwards.
        displacement: Point,
        /// The pattern's canonical name, as on Catagolue. `None` if the pattern is too large for one, or is on a board
        /// with an edge.
        apgcode: Option<String>,
    },
    /// Every cell of the pattern dies.
    Dies {
        /// The first generation that is empty.
        lifespan: u64,
    },
    /// The pattern turns into objects that last for ever.
    Settles {
        /// The first generation that holds only the lasting objects.
        lifespan: u64,
        /// The number of cells that differ from the background in the generation in which the pattern settles.
        population: u64,
        /// Each lasting object's apgcode and count, the commonest first. `None` on a finite board, or under a rule with
        /// B0.
        census: Option<Vec<(String, u64)>>,
    },
    /// The pattern turns into something that repeats as a whole. Under a rule of two states and 3 × 3 cells, the
    /// answer is `Settles` instead.
    #[non_exhaustive]
    Becomes {
        /// The first generation whose cells come back later.
        lifespan: u64,
        /// The number of cells that differ from the background in the first generation that comes back.
        population: u64,
        /// The generations after which the final pattern comes back.
        period: u64,
        /// How far the final pattern moves in one period, in cells rightwards and downwards.
        displacement: Point,
        /// Each object's apgcode and count, the commonest first. `None` if the pattern cannot be split into objects.
        census: Option<Vec<(String, u64)>>,
    },
    /// The pattern spreads, and its population has risen linearly or quadratically for many periods, as a gun's or a
    /// puffer's does.
    Grows {
        /// The period of the population's growth, in generations.
        period: u64,
        /// A generation from which the population was seen to grow regularly.
        since: u64,
        /// The last generation at which the growth was checked.
        generations: u64,
    },
    /// The population grew regularly and then fell, as a sawtooth's does. The pattern's future is unknown.
    Falls {
        /// The generation at the bottom of the population's fall.
        generation: u64,
        /// The population at the bottom of the fall.
        population: u64,
        /// How many generations were looked at.
        generations: u64,
    },
    /// The pattern was not seen to repeat, die, settle or grow regularly.
    Unknown {
        /// How many generations were looked at.
        generations: u64,
    },
}

impl Identity {
    /// One word for what the pattern is: `still-life`, `oscillator`, `spaceship`, `dies`, `settles`, `grows` or
    /// `unknown`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Repeats { displacement, .. } if *displacement != Point::default() => "spaceship",
            Self::Repeats { period: 1, .. } => "still-life",
            Self::Repeats { .. } => "oscillator",
            Self::Dies { .. } => "dies",
            Self::Settles { .. } | Self::Becomes { .. } => "settles",
            Self::Grows { .. } => "grows",
            Self::Falls { .. } | Self::Unknown { .. } => "unknown",
        }
    }

    /// What the pattern is, as text for the user. Each apgcode is followed by the object's common name, if it has one
    /// under `rule`.
    pub fn describe(&self, rule: &Rule) -> String {
        self.to_string().lines().map(|line| with_name(line, rule)).collect::<Vec<_>>().join("\n")
    }

    /// A spaceship's speed, such as `c/4 diagonal`, `2c/5 orthogonal` or `(2,1)c/6 oblique`. `None` unless the pattern
    /// is, or becomes, something that repeats in another place.
    pub fn speed(&self) -> Option<String> {
        let (Self::Repeats { period, displacement, .. } | Self::Becomes { period, displacement, .. }) = self else {
            return None;
        };
        Speed::of(*period, *displacement).map(|speed| speed.to_string())
    }
}

/// Writes a line for each of up to `MAX_LISTED_KINDS` kinds of object in `census`, with its count.
fn write_census(f: &mut fmt::Formatter<'_>, census: &[(String, u64)]) -> fmt::Result {
    for (apgcode, count) in census.iter().take(MAX_LISTED_KINDS) {
        let ellipsis = if apgcode.len() > MAX_CODE_CHARS { "…" } else { "" };
        write!(f, "\n{count:>6}  {apgcode:.MAX_CODE_CHARS$}{ellipsis}")?;
    }
    if census.len() > MAX_LISTED_KINDS {
        write!(f, "\n        and {} more kinds", census.len() - MAX_LISTED_KINDS)?;
    }
    Ok(())
}

impl fmt::Display for Identity {
    /// Writes what the pattern was found to be, in words for the user. An apgcode is an object's standard name. For a
    /// pattern that settles, the `census` follows: a line for each of up to `MAX_LISTED_KINDS` kinds of object, with
    /// its count.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repeats { period, displacement: Point { x, y }, apgcode } => {
                match self.speed() {
                    Some(speed) => write!(f, "spaceship of period {period}, moving by {x},{y} at {speed}"),
                    None if *period == 1 => write!(f, "still life"),
                    None => write!(f, "oscillator of period {period}"),
                }?;
                if let Some(apgcode) = apgcode {
                    write!(f, "\napgcode {apgcode}")?;
                }
                Ok(())
            }
            Self::Dies { lifespan } => write!(f, "dies at generation {lifespan}"),
            Self::Settles { lifespan, population, census } => {
                write!(f, "settles at generation {lifespan}, with {population} cells")?;
                write_census(f, census.as_deref().unwrap_or_default())
            }
            &Self::Becomes { lifespan, population, period, displacement, ref census } => {
                let settled = Self::Settles { lifespan, population, census: None };
                write!(f, "{settled}: {}", Self::Repeats { period, displacement, apgcode: None })?;
                write_census(f, census.as_deref().unwrap_or_default())
            }
            Self::Grows { period, since, generations } => {
                write!(f, "grows steadily, with period {period}, from generation {since} to {generations} at least")
            }
            Self::Falls { generation, population, generations } => write!(
                f,
                "unknown: in {generations} generations it rose for a time, but fell back to {population} cells at \
                 generation {generation}"
            ),
            Self::Unknown { generations } => {
                write!(f, "unknown: in {generations} generations it did not repeat, settle or show lasting growth")
            }
        }
    }
}
