//! The steady motion of a spaceship, by which a view can keep up with it at any speed.

use glidefield_engine::View;
use glidefield_model::{BigPoint, Join, Point, Setting};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::ToPrimitive;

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
    /// The motion of a view that is at `start` in the generation of `setting`, and moves by `speed` cells in each.
    pub fn steady(start: BigPoint, setting: &Setting, speed: [f64; 2]) -> Self {
        /// A multiple of every number up to 16, so that the speeds of most spaceships come out exact.
        const PERIOD: u64 = 720_720_000;
        let [x, y] = speed.map(|speed| (speed * PERIOD as f64).round() as i64);
        Self { start, start_generation: setting.signed_generation(), period: PERIOD, displacement: Point::new(x, y) }
    }

    /// The cells by which the ship moves in a generation, rightwards and downwards.
    pub fn speed(&self) -> [f64; 2] {
        [self.displacement.x, self.displacement.y].map(|cells| cells as f64 / self.period as f64)
    }

    /// The parts of a cell, from 0 to 1, by which a ship that moved evenly would be past its [`Self::offset`].
    pub fn fraction(&self, setting: &Setting) -> [f64; 2] {
        let elapsed = setting.signed_generation() - &self.start_generation;
        let remainder = |cells: i64| (&elapsed * cells).mod_floor(&self.period.into()).to_f64().unwrap_or(0.0);
        [self.displacement.x, self.displacement.y].map(|cells| remainder(cells) / self.period as f64)
    }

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
