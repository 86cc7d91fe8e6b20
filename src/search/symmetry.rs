//! Catagolue's symmetries: which cells of a soup each bit of its hash makes live.

use std::fmt;
use std::str::FromStr;

use glidefield_model::Point;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The most times that a soup may be inflated, each time turning every cell into 2 × 2 cells.
const MOST_DOUBLINGS: usize = 3;
/// The suffix on the name of a symmetry whose soups are the left-right mirror images of those of Catagolue, the online
/// census.
const MIRRORED: &str = "_mirrored";

/// The rotations and reflections that leave a soup unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SymmetryGroup {
    /// No symmetry: the soup's 256 cells are laid out in rows of this many.
    Rows(i64),
    HalfTurn,
    QuarterTurn,
    /// Reflection from top to bottom.
    Mirror,
    /// Reflection from top to bottom across an empty row, with the image moved left by this many columns.
    Gutter(i64),
    /// Reflection in one diagonal.
    Diagonal,
    /// Reflection in both the horizontal and the vertical axis.
    Cross,
    /// Reflection in both diagonals.
    Saltire,
    /// All eight rotations and reflections of a square.
    Square,
}

/// Each symmetry's name on Catagolue, its rotations and reflections, and its centre. On each axis, 0 puts the centre on
/// a cell, and −1 puts it between two cells. A gutter's −2 puts it on the row above the soup.
const NAMES: [(&str, SymmetryGroup, (i64, i64)); 23] = [
    ("C1", SymmetryGroup::Rows(16), (0, 0)),
    ("8x32", SymmetryGroup::Rows(32), (0, 0)),
    ("4x64", SymmetryGroup::Rows(64), (0, 0)),
    ("2x128", SymmetryGroup::Rows(128), (0, 0)),
    ("1x256", SymmetryGroup::Rows(256), (0, 0)),
    ("C2_1", SymmetryGroup::HalfTurn, (0, 0)),
    ("C2_2", SymmetryGroup::HalfTurn, (-1, 0)),
    ("C2_4", SymmetryGroup::HalfTurn, (-1, -1)),
    ("C4_1", SymmetryGroup::QuarterTurn, (0, 0)),
    ("C4_4", SymmetryGroup::QuarterTurn, (-1, -1)),
    ("D2_+1", SymmetryGroup::Mirror, (0, 0)),
    ("D2_+2", SymmetryGroup::Mirror, (0, -1)),
    ("D2_x", SymmetryGroup::Diagonal, (0, 0)),
    ("D4_+1", SymmetryGroup::Cross, (0, 0)),
    ("D4_+2", SymmetryGroup::Cross, (-1, 0)),
    ("D4_+4", SymmetryGroup::Cross, (-1, -1)),
    ("D4_x1", SymmetryGroup::Saltire, (0, 0)),
    ("D4_x4", SymmetryGroup::Saltire, (-1, -1)),
    ("D8_1", SymmetryGroup::Square, (0, 0)),
    ("D8_4", SymmetryGroup::Square, (-1, -1)),
    ("D2_+1_gO1s0", SymmetryGroup::Gutter(0), (0, -2)),
    ("D2_+1_gO1s1", SymmetryGroup::Gutter(1), (0, -2)),
    ("D2_+1_gO1s2", SymmetryGroup::Gutter(2), (0, -2)),
];

/// The shape and symmetry of a search's soups. The default is `C1`: 16 × 16 random cells with no symmetry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Symmetry {
    /// The index of this symmetry in [`NAMES`].
    index: usize,
    /// How many times every cell is inflated to 2 × 2 cells, which is the number of `i`s before the name.
    doublings: usize,
    /// Whether the soups are the left-right mirror images of Catagolue's, as they were in results files of versions 1
    /// and 2.
    is_mirrored: bool,
}

/// For each of the 256 bits of a soup's hash, from the highest, the cells that are live if the bit is set.
pub(super) struct SoupLayout(pub Vec<Vec<Point>>);

impl Symmetry {
    /// Every named symmetry of Catagolue (the online census), with no inflation of the cells and no mirroring.
    pub fn plain() -> impl Iterator<Item = Self> {
        (0..NAMES.len()).map(|index| Self { index, ..Self::default() })
    }

    /// The variant of this symmetry whose soups are the left-right mirror images of Catagolue's. A symmetry whose soups
    /// equal their own mirror images is left unmirrored.
    pub(super) fn mirrored(self) -> Self {
        let is_own_image = matches!(NAMES[self.index].1, SymmetryGroup::Cross | SymmetryGroup::Square);
        Self { is_mirrored: !is_own_image, ..self }
    }

    /// Works out which cells each of the 256 bits of a soup's hash makes live under this symmetry. `seed` is the start
    /// of the soups' text, and matters only for `C2_2`.
    pub(super) fn layout(self, seed: &str) -> SoupLayout {
        let (name, group, (centre_x, centre_y)) = NAMES[self.index];
        let scale = 1 << self.doublings;
        let width = if let SymmetryGroup::Rows(width) = group { width } else { 16 };
        // Catagolue, the online census, swaps x and y in soups of the symmetry `C2_2`, unless the seed starts with
        // `l_`. Catagolue keeps this quirk so that its old soups stay what they were.
        let is_transposed = name == "C2_2" && !seed.starts_with("l_");
        // The cell (x, y) and its copies under the symmetry. With a diagonal mirror, only the cells on one side of the
        // diagonal are copied.
        let images = |x: i64, y: i64| {
            let turned = |(x, y): (i64, i64)| [(x, y), (centre_x - x, centre_y - y)];
            let mirrored = |(x, y): (i64, i64)| [(centre_x - x, y), (x, centre_y - y)];
            let half = |is_in: bool| [(x, y), (y, x)].into_iter().filter(move |_| is_in);
            match group {
                SymmetryGroup::Rows(_) => vec![(x, y)],
                SymmetryGroup::HalfTurn => turned(if is_transposed { (y, x) } else { (x, y) }).into(),
                SymmetryGroup::QuarterTurn => [turned((x, y)), mirrored((y, x))].concat(),
                SymmetryGroup::Mirror => vec![(x, y), (x, centre_y - y)],
                SymmetryGroup::Gutter(skew) => vec![(x, y), (x - skew, centre_y - y)],
                SymmetryGroup::Diagonal => half(x >= y).collect(),
                SymmetryGroup::Cross => [turned((x, y)), mirrored((x, y))].concat(),
                SymmetryGroup::Saltire => {
                    half(x >= y).flat_map(turned).chain(half(x <= y).flat_map(mirrored)).collect()
                }
                SymmetryGroup::Square => half(x >= y).flat_map(turned).chain(half(x >= y).flat_map(mirrored)).collect(),
            }
        };
        let square =
            |(x, y)| (0..scale * scale).map(move |at| Point::new(x * scale + at % scale, y * scale + at / scale));
        let cells_of = |bit: i64| images(bit % width, bit / width).into_iter().flat_map(square).collect();
        let mut bits: Vec<Vec<Point>> = (0..256).map(cells_of).collect();
        // So far the cell for the highest hash bit of each row is on the left. Catagolue, the online census, has that
        // cell on the right, so flip the soup from left to right.
        if !self.is_mirrored {
            let columns = || bits.iter().flatten().map(|cell| cell.x);
            let left_plus_right = columns().min().unwrap_or(0) + columns().max().unwrap_or(0);
            for cell in bits.iter_mut().flatten() {
                cell.x = left_plus_right - cell.x;
            }
        }
        SoupLayout(bits)
    }
}

impl SoupLayout {
    /// Replaces `cells` by the live cells of the soup that is made from the SHA-256 hash of `text`. A cell may be
    /// listed more than once.
    pub(crate) fn fill(&self, text: &str, cells: &mut Vec<Point>) {
        cells.clear();
        for (bytes, images) in Sha256::digest(text).as_chunks().0.iter().zip(self.0.chunks(64)) {
            let mut bits = u64::from_be_bytes(*bytes);
            while bits != 0 {
                for &cell in &images[63 - bits.trailing_zeros() as usize] {
                    cells.push(cell);
                }
                bits &= bits - 1;
            }
        }
    }
}

impl FromStr for Symmetry {
    type Err = String;

    /// Parses the name of a soup's symmetry, as on Catagolue (the online census), such as `C1` or `iiD4_+1`, in either
    /// case. Each leading `i`, up to `MOST_DOUBLINGS`, inflates every cell to 2 × 2 cells. The suffix `MIRRORED` asks
    /// for the soups' left-right mirror images.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let names = NAMES.map(|(name, ..)| name);
        let plain = text.strip_suffix(MIRRORED).unwrap_or(text);
        let name = plain.trim_start_matches(['i', 'I']);
        let doublings = plain.len() - name.len();
        // Catagolue keeps what GPUs find apart, under names with G for C and H for D. The soups are the same.
        let name = match name.split_at_checked(1) {
            Some(("G" | "g", rest)) => format!("C{rest}"),
            Some(("H" | "h", rest)) => format!("D{rest}"),
            _ => name.to_owned(),
        };
        let index = names.iter().position(|known| known.eq_ignore_ascii_case(&name));
        let Some(index) = index.filter(|_| doublings <= MOST_DOUBLINGS) else {
            let names = names.join(" ");
            return Err(format!(
                "{text:?} is no symmetry; expected one of {names}, with up to {MOST_DOUBLINGS} i's before it, and \
                 perhaps G for C or H for D"
            ));
        };
        let symmetry = Self { index, doublings, is_mirrored: false };
        Ok(if plain == text { symmetry } else { symmetry.mirrored() })
    }
}

impl fmt::Display for Symmetry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.is_mirrored { MIRRORED } else { "" };
        write!(f, "{}{}{suffix}", "i".repeat(self.doublings), NAMES[self.index].0)
    }
}

impl TryFrom<String> for Symmetry {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Symmetry> for String {
    fn from(symmetry: Symmetry) -> Self {
        symmetry.to_string()
    }
}
