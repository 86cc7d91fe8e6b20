//! The symmetries that an oscillator or spaceship can be asked to have, and where their axes lie in a box.
//!
//! A symmetric object that fits in a box also fits with its centre on the centre of that box, or of one that is a row or
//! a column smaller. So only those boxes are searched, and nothing is missed.

use std::fmt;
use std::str::FromStr;

use glidefield_model::{Isometry, Lattice, Point, Rect, TwoStateRule};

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
struct Form {
    name: &'static str,
    /// The rotations and reflections, without the identity.
    images: &'static [Point],
    width: Side,
    height: Side,
}

const fn form(name: &'static str, images: &'static [Point], width: Side, height: Side) -> Form {
    Form { name, images, width, height }
}

/// The names of Logic Life Search, which take the box as it is, and then those of Catagolue. Some of Catagolue's leave
/// the direction open, and so have two forms.
const FORMS: [Form; 30] = {
    use Side::{Any, Even, Odd};
    [
        form("C1", &[], Any, Any),
        form("C2", &[HALF_TURN], Any, Any),
        form("C4", C4, Any, Any),
        form("D2|", &[LEFT_RIGHT], Any, Any),
        form("D2-", &[TOP_BOTTOM], Any, Any),
        form("D2\\", &[FALLING], Any, Any),
        form("D2/", &[RISING], Any, Any),
        form("D4+", CROSS, Any, Any),
        form("D4X", SALTIRE, Any, Any),
        form("D8", D8, Any, Any),
        form("C2_1", &[HALF_TURN], Odd, Odd),
        form("C2_2", &[HALF_TURN], Even, Odd),
        form("C2_2", &[HALF_TURN], Odd, Even),
        form("C2_4", &[HALF_TURN], Even, Even),
        form("C4_1", C4, Odd, Odd),
        form("C4_4", C4, Even, Even),
        form("D2_+1", &[LEFT_RIGHT], Odd, Any),
        form("D2_+1", &[TOP_BOTTOM], Any, Odd),
        form("D2_+2", &[LEFT_RIGHT], Even, Any),
        form("D2_+2", &[TOP_BOTTOM], Any, Even),
        form("D2_x", &[FALLING], Any, Any),
        form("D2_x", &[RISING], Any, Any),
        form("D4_+1", CROSS, Odd, Odd),
        form("D4_+2", CROSS, Even, Odd),
        form("D4_+2", CROSS, Odd, Even),
        form("D4_+4", CROSS, Even, Even),
        form("D4_x1", SALTIRE, Odd, Odd),
        form("D4_x4", SALTIRE, Even, Even),
        form("D8_1", D8, Odd, Odd),
        form("D8_4", D8, Even, Even),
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

impl Form {
    fn isometries(&self) -> Vec<Isometry> {
        let mut all = Lattice::Square.isometries();
        all.retain(|&isometry| isometry == Isometry::IDENTITY || self.images.contains(&isometry.apply(PROBE)));
        all
    }

    /// The largest box of the right shape in the top left corner of `area`, or `None` if there is no room for one.
    fn fitted(&self, area: Rect) -> Option<Rect> {
        let is_square = self.images.iter().any(|image| image.x.abs() != PROBE.x);
        let length = |own: u128, side: Side| {
            let length = if is_square { area.width().min(area.height()) } else { own } as u64;
            let is_wrong = side == if length.is_multiple_of(2) { Side::Odd } else { Side::Even };
            length - u64::from(is_wrong)
        };
        Rect::sized(area.min, length(area.width(), self.width), length(area.height(), self.height))
    }
}

impl Symmetry {
    /// The symmetries that take the box as it is, each with a few words on what it is.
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
    /// under `rule`. `is_blank` says that no cells are known. If some are, the box cannot be made smaller to suit.
    pub(super) fn frames(
        self,
        area: Rect,
        displacement: Point,
        rule: &TwoStateRule,
        is_blank: bool,
    ) -> Result<Vec<Frame>, FindError> {
        let mut forms: Vec<&Form> = FORMS.iter().filter(|form| form.name == self.0).collect();
        forms.retain(|form| form.isometries().iter().all(|isometry| isometry.keeps(rule)));
        if forms.is_empty() {
            return Err(FindError::Refused(format!("the rule does not keep the symmetry {self}")));
        }
        forms.retain(|form| form.isometries().iter().all(|isometry| isometry.apply(displacement) == displacement));
        if forms.is_empty() {
            return Err(FindError::Refused(format!(
                "nothing with the symmetry {self} moves by {},{}: a spaceship can only be mirrored along its path",
                displacement.x, displacement.y
            )));
        }
        if !is_blank {
            forms.retain(|form| form.fitted(area) == Some(area));
            if forms.is_empty() {
                let (width, height) = (area.width(), area.height());
                return Err(FindError::Refused(format!(
                    "the symmetry {self} has no centre in a box of {width} × {height}; make a side a cell longer, or \
                     the box square"
                )));
            }
        } else if forms.len() > 1 && area.width() == area.height() && rule.is_isotropic() {
            // The second form holds the same objects, turned.
            forms.truncate(1);
        }
        let frame = |form: &Form| Some(Frame { area: form.fitted(area)?, isometries: form.isometries() });
        Ok(forms.into_iter().filter_map(frame).collect())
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
        let mut names: Vec<&str> = FORMS.iter().map(|form| form.name).collect();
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
