//! The symmetries that an oscillator or spaceship can be asked to have, and where their axes lie in a box.
//!
//! A symmetric object that fits in a box also fits with its centre on the centre of that box, or of one that is a row or
//! a column smaller. So only those boxes are searched, and nothing is missed.

use std::fmt;
use std::str::FromStr;

use glidefield_model::{Isometry, Lattice, Point, Rect, TwoStateRule};

use super::Freedom;
use crate::FindError;

/// A cell that each rotation and reflection of the square takes to a different place. Below, each is named by that
/// place.
const PROBE: Point = Point::new(1, 2);
const LEFT_RIGHT: Point = Point::new(-1, 2);
const TOP_BOTTOM: Point = Point::new(1, -2);
const HALF_TURN: Point = Point::new(-1, -2);
const QUARTER_TURN: Point = Point::new(-2, 1);
const THREE_QUARTERS: Point = Point::new(2, -1);
const FALLING: Point = Point::new(2, 1);
const RISING: Point = Point::new(-2, -1);

const C4: &[Point] = &[QUARTER_TURN, HALF_TURN, THREE_QUARTERS];
const CROSS: &[Point] = &[LEFT_RIGHT, TOP_BOTTOM, HALF_TURN];
const SALTIRE: &[Point] = &[FALLING, RISING, HALF_TURN];
const D8: &[Point] = &[LEFT_RIGHT, TOP_BOTTOM, FALLING, RISING, QUARTER_TURN, HALF_TURN, THREE_QUARTERS];

/// What the length of a side must be. An odd side has its middle on a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Any,
    Odd,
    Even,
}

/// One way to have a symmetry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Arrangement {
    name: &'static str,
    /// The rotations and reflections, without the identity.
    images: &'static [Point],
    width: Side,
    height: Side,
}

const fn arrangement(name: &'static str, images: &'static [Point], width: Side, height: Side) -> Arrangement {
    Arrangement { name, images, width, height }
}

/// The names of Logic Life Search, which allow any centre, and then those of Catagolue. Some of Catagolue's leave
/// the direction open, and so have two arrangements.
const ARRANGEMENTS: [Arrangement; 30] = {
    use Side::{Any, Even, Odd};
    [
        arrangement("C1", &[], Any, Any),
        arrangement("C2", &[HALF_TURN], Any, Any),
        arrangement("C4", C4, Any, Any),
        arrangement("D2|", &[LEFT_RIGHT], Any, Any),
        arrangement("D2-", &[TOP_BOTTOM], Any, Any),
        arrangement("D2\\", &[FALLING], Any, Any),
        arrangement("D2/", &[RISING], Any, Any),
        arrangement("D4+", CROSS, Any, Any),
        arrangement("D4X", SALTIRE, Any, Any),
        arrangement("D8", D8, Any, Any),
        arrangement("C2_1", &[HALF_TURN], Odd, Odd),
        arrangement("C2_2", &[HALF_TURN], Even, Odd),
        arrangement("C2_2", &[HALF_TURN], Odd, Even),
        arrangement("C2_4", &[HALF_TURN], Even, Even),
        arrangement("C4_1", C4, Odd, Odd),
        arrangement("C4_4", C4, Even, Even),
        arrangement("D2_+1", &[LEFT_RIGHT], Odd, Any),
        arrangement("D2_+1", &[TOP_BOTTOM], Any, Odd),
        arrangement("D2_+2", &[LEFT_RIGHT], Even, Any),
        arrangement("D2_+2", &[TOP_BOTTOM], Any, Even),
        arrangement("D2_x", &[FALLING], Any, Any),
        arrangement("D2_x", &[RISING], Any, Any),
        arrangement("D4_+1", CROSS, Odd, Odd),
        arrangement("D4_+2", CROSS, Even, Odd),
        arrangement("D4_+2", CROSS, Odd, Even),
        arrangement("D4_+4", CROSS, Even, Even),
        arrangement("D4_x1", SALTIRE, Odd, Odd),
        arrangement("D4_x4", SALTIRE, Even, Even),
        arrangement("D8_1", D8, Odd, Odd),
        arrangement("D8_4", D8, Even, Even),
    ]
};

/// The symmetry of an oscillator or spaceship, by name. The default is `C1`, which is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symmetry(&'static str);

/// A box, with the rotations and reflections about its centre that must leave a pattern in it unchanged.
pub(super) struct Frame {
    pub area: Rect,
    /// These include the identity.
    pub isometries: Vec<Isometry>,
}

impl Frame {
    /// Where each of the frame's isometries takes `cell`.
    pub(super) fn images(&self, cell: Point) -> impl Iterator<Item = Point> {
        // In doubled coordinates the box's centre is a whole number.
        let centre = self.area.min.offset(self.area.max.x, self.area.max.y);
        self.isometries.iter().map(move |isometry| {
            let image = isometry.apply(Point::new(2 * cell.x - centre.x, 2 * cell.y - centre.y));
            Point::new((image.x + centre.x) / 2, (image.y + centre.y) / 2)
        })
    }
}

impl Arrangement {
    fn isometries(&self) -> Vec<Isometry> {
        let mut all = Lattice::Square.isometries();
        all.retain(|&isometry| isometry == Isometry::IDENTITY || self.images.contains(&isometry.apply(PROBE)));
        all
    }

    /// The largest boxes in the top left corner of `area`, one for each kind of centre that the arrangement allows: on
    /// a cell, or between two or four. The largest comes first.
    fn fitted(&self, area: Rect) -> Vec<Rect> {
        let is_square = self.images.iter().any(|image| image.x.abs() != PROBE.x);
        let lengths = |own: u128, side: Side, mirror: Point| {
            let length = if is_square { area.width().min(area.height()) } else { own } as u64;
            let has_middle = self.images.contains(&mirror) || self.images.contains(&HALF_TURN);
            let mut lengths = if has_middle { vec![length, length - 1] } else { vec![length] };
            lengths.retain(|length| side != if length.is_multiple_of(2) { Side::Odd } else { Side::Even });
            lengths
        };
        let mut boxes = Vec::new();
        for width in lengths(area.width(), self.width, LEFT_RIGHT) {
            for height in lengths(area.height(), self.height, TOP_BOTTOM) {
                if width == height || !is_square {
                    boxes.extend(Rect::sized(area.min, width, height));
                }
            }
        }
        boxes
    }
}

impl Symmetry {
    /// The symmetries that allow any centre, each with a few words on what it is.
    pub const PLAIN: [(Self, &str); 10] = [
        (Self("C1"), "None"),
        (Self("D2|"), "Left-right mirror"),
        (Self("D2-"), "Top-bottom mirror"),
        (Self("D2\\"), "Falling diagonal"),
        (Self("D2/"), "Rising diagonal"),
        (Self("C2"), "Half turn"),
        (Self("C4"), "Quarter turn"),
        (Self("D4+"), "Both mirrors"),
        (Self("D4X"), "Both diagonals"),
        (Self("D8"), "All eight"),
    ];

    /// The frames that between them hold every object of this symmetry that fits in `area`, and moves by `displacement`
    /// under `rule`. A box that is fixed is never made smaller to suit.
    pub(super) fn frames(
        self,
        area: Rect,
        displacement: Point,
        rule: &TwoStateRule,
        freedom: Freedom,
    ) -> Result<Vec<Frame>, FindError> {
        let mut arrangements: Vec<&Arrangement> =
            ARRANGEMENTS.iter().filter(|arrangement| arrangement.name == self.0).collect();
        arrangements.retain(|arrangement| arrangement.isometries().iter().all(|isometry| isometry.keeps(rule)));
        if arrangements.is_empty() {
            return Err(FindError::Refused(format!("the rule does not keep the symmetry {self}")));
        }
        arrangements.retain(|arrangement| {
            arrangement.isometries().iter().all(|isometry| isometry.apply(displacement) == displacement)
        });
        if arrangements.is_empty() {
            return Err(FindError::Refused(format!(
                "nothing with the symmetry {self} moves by {},{}: a spaceship can only be mirrored along its path",
                displacement.x, displacement.y
            )));
        }
        if freedom == Freedom::Fixed {
            arrangements.retain(|arrangement| arrangement.fitted(area).contains(&area));
            if arrangements.is_empty() {
                let (width, height) = (area.width(), area.height());
                return Err(FindError::Refused(format!(
                    "the symmetry {self} has no centre in a box of {width} × {height}; make a side a cell longer, or \
                     the box square"
                )));
            }
        } else if freedom == Freedom::Blank && area.width() == area.height() && rule.is_isotropic() {
            // Any second arrangement holds the same objects, turned.
            arrangements.truncate(1);
        }
        let mut frames = Vec::new();
        for arrangement in arrangements {
            let boxes = if freedom == Freedom::Fixed { vec![area] } else { arrangement.fitted(area) };
            frames.extend(boxes.into_iter().map(|area| Frame { area, isometries: arrangement.isometries() }));
        }
        Ok(frames)
    }
}

impl Default for Symmetry {
    fn default() -> Self {
        Self("C1")
    }
}

impl FromStr for Symmetry {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut names: Vec<&str> = ARRANGEMENTS.iter().map(|arrangement| arrangement.name).collect();
        names.dedup();
        let known = names.iter().find(|name| name.eq_ignore_ascii_case(text.trim()));
        known.map(|&name| Self(name)).ok_or_else(|| format!("expected a symmetry: {}", names.join(" ")))
    }
}

impl fmt::Display for Symmetry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }
}
