//! The steady motion of a spaceship, by which a view can keep up with it at any speed.

use glidefield_engine::View;
use glidefield_model::{BigPoint, Join, Point, Setting};
use num_bigint::BigInt;
use num_integer::Integer;

/// A spaceship's velocity, with one place and generation at which it was seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drift {
    /// Where the ship was in `start_generation`.
    pub(super) start: BigPoint,
    pub(super) start_generation: BigInt,
    /// The generations after which the ship has its shape again.
    pub(super) period: u64,
    /// The cells by which the ship moves in one period.
    pub(super) displacement: Point,
}

impl Drift {
    /// How far the ship is from its starting point, in cells, at the generation in `setting`. On a torus the ship's
    /// position wraps round the edges.
    pub fn offset(&self, setting: &Setting) -> BigPoint {
        let elapsed = setting.signed_generation() - &self.start_generation;
        let (width, height) = setting.topology.size();
        let corner = setting.topology.extent().min;
        let wraps = matches!(setting.topology.join(), Join::Torus { .. });
        // How far the spaceship has moved along one axis. `moved` is its cells per period, `edge` the board's first
        // coordinate, and `side` the board's length if finite.
        let along = |start: &BigInt, moved: i64, edge: i64, side: Option<u32>| {
            let distance = (&elapsed * moved).div_floor(&self.period.into());
            match side {
                Some(side) if wraps => (start + distance - edge).mod_floor(&side.into()) + edge - start,
                _ => distance,
            }
        };
        BigPoint {
            x: along(&self.start.x, self.displacement.x, corner.x, width),
            y: along(&self.start.y, self.displacement.y, corner.y, height),
        }
    }

    /// Where the ship started.
    pub fn start(&self) -> &BigPoint {
        &self.start
    }

    /// Returns `view` shifted by as far as the ship has moved at the generation in `setting`, so that it follows the
    /// ship. The view's origin is in units of 2^`view.shift` cells.
    pub(super) fn carried(&self, view: View, setting: &Setting) -> View {
        let BigPoint { x, y } = self.offset(setting);
        View { origin: BigPoint { x: view.origin.x + (x >> view.shift), y: view.origin.y + (y >> view.shift) }, ..view }
    }
}
