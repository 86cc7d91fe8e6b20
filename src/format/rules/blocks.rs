//! A table with `neighborhood:Margolus`. A transition gives the four cells of a block in reading order, and then the
//! four that they become. A symmetry moves both alike. The first match counts, and with none the block stays as it is.

use glidefield_model::rule::{MargolusBlock, MargolusRule, StateSet};

use super::compile::SetId;
use crate::error::ReadError;
use crate::strings::quoted;

/// The entries of a transition: four cells before, and four after.
pub(super) const WIDTH: usize = 8;

/// The most transitions, with one for each choice of bound variables. Each may be tried on every block, and this is
/// four times as many as there can be blocks.
const MOST_TRANSITIONS: usize = 1 << 14;

/// An image of a transition under a symmetry. Entry n says which of the transition's cells stands at cell n of the
/// block.
type Image = [usize; 4];

const TURNS: [Image; 4] = [[0, 1, 2, 3], [2, 0, 3, 1], [3, 2, 1, 0], [1, 3, 0, 2]];

fn images(symmetry: &str) -> Result<Vec<Image>, ReadError> {
    let mirrored = |[nw, ne, sw, se]: Image| [ne, nw, se, sw];
    Ok(match symmetry.to_ascii_lowercase().as_str() {
        "none" => vec![TURNS[0]],
        "reflect_horizontal" => vec![TURNS[0], mirrored(TURNS[0])],
        "reflect_vertical" => vec![TURNS[0], mirrored(TURNS[2])],
        "rotate4" => TURNS.to_vec(),
        "rotate4reflect" => TURNS.into_iter().chain(TURNS.map(mirrored)).collect(),
        "permute" => {
            let lists = (0..256).map(|digits: usize| [6, 4, 2, 0].map(|shift| digits >> shift & 3));
            lists.filter(|list| (0..4).all(|cell| list.contains(&cell))).collect()
        }
        _ => {
            return Err(malformed!(
                "the symmetries of Margolus are none, reflect_horizontal, reflect_vertical, rotate4, rotate4reflect \
                 and permute, not {}",
                quoted(symmetry)
            ));
        }
    })
}

/// The rule whose transitions are `rows`, end to end. Each has four indices into `sets`, and then four states.
pub(super) fn rule(
    states: usize,
    symmetry: &str,
    sets: &[StateSet],
    rows: &[SetId],
) -> Result<MargolusRule, ReadError> {
    let images = images(symmetry)?;
    if rows.len() / WIDTH > MOST_TRANSITIONS {
        return Err(past_limit!("a Margolus table has at most {MOST_TRANSITIONS} transitions"));
    }
    let next = |block: MargolusBlock| {
        for row in rows.chunks(WIDTH) {
            let matches = |image: &&Image| (0..4).all(|at| sets[row[image[at]] as usize].contains(block[at]));
            if let Some(image) = images.iter().find(matches) {
                return image.map(|cell| row[4 + cell] as u8);
            }
        }
        block
    };
    MargolusRule::new(states, next).map_err(ReadError::malformed)
}
