//! The steady motion of a spaceship, by which a view can keep up with it at any speed.

use glidefield_engine::View;
use glidefield_model::{BigPoint, Join, Point, Setting};
use num_bigint::{BigInt, BigUint};
use num_integer::Integer;

/// A spaceship's velocity, with one place and generation at which it was seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drift {
    /// Where the ship was in `start_generation`.
    pub(super) start: BigPoint,
    pub(super) start_generation: BigUint,
    pub(super) period: u64,
    pub(super) displacement: Point,
}

impl Drift {
    /// How far the ship is from its start on a board with this `setting`.
    pub fn offset(&self, setting: &Setting) -> BigPoint {
        let elapsed = BigInt::from(setting.generation.clone()) - BigInt::from(self.start_generation.clone());
        let (width, height) = setting.topology.size();
        let corner = setting.topology.extent().min;
        let wraps = matches!(setting.topology.join(), Join::Torus { .. });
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

    /// `view`, carried along with the ship.
    pub(super) fn carried(&self, view: View, setting: &Setting) -> View {
        let BigPoint { x, y } = self.offset(setting);
        View { origin: BigPoint { x: view.origin.x + (x >> view.shift), y: view.origin.y + (y >> view.shift) }, ..view }
    }
}
