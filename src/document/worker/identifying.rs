//! Questions about the cells that take a thread of their own: what they are, how they move, and where the next group
//! lies.

use std::sync::Arc;

use glidefield_analysis::{Identity, Inventory, budget_for, examine, identify};
use glidefield_model::{BigPoint, Bounds, Pattern, Point};

use super::DocumentWorker;
use crate::drift::Drift;
use crate::edits::middle;
use crate::error::DocumentError;
use crate::event::Event;
use crate::findings::Findings;
use crate::status::Activity;

/// The longest period of a spaceship that can be followed.
const LONGEST_FOLLOWED: u64 = 8192;

impl DocumentWorker {
    /// The selection alone on the plane, and the cell of the board that is the origin there.
    pub(super) fn isolated(&mut self) -> Result<(Pattern, BigPoint), DocumentError> {
        let mut planner = self.board.planner();
        let cells = planner.lift()?.cells;
        let (pattern, corner) = planner.isolated(cells)?;
        Ok((pattern, planner.area()?.origin().moved(corner.opposite())))
    }

    pub(super) fn identify(&mut self) -> Result<(), DocumentError> {
        let is_of_selection = self.board.selection.is_some();
        let (pattern, origin) = if is_of_selection { self.isolated()? } else { (self.pattern()?, BigPoint::default()) };
        let generation = self.board.setting().generation.clone();
        let era = self.board.here().era;
        self.jobs.cancel(|kind| kind == Activity::Identifying);
        self.start_job(Activity::Identifying, move |control| {
            let (identity, mut inventory) =
                examine(&pattern, budget_for(&pattern), &Default::default(), &control.cancel)?;
            if let Some(Inventory { origin: own, .. }) = &mut inventory {
                *own = BigPoint { x: origin.x + &own.x, y: origin.y + &own.y };
            }
            let rule = pattern.setting.rule;
            Ok(Event::Identified(Arc::new(Findings { identity, inventory, rule, is_of_selection, generation, era })))
        });
        Ok(())
    }

    pub(super) fn find_ship(&mut self) -> Result<(), DocumentError> {
        let (pattern, origin) = self.isolated()?;
        let generation = self.board.setting().generation.clone();
        self.jobs.cancel(|kind| kind == Activity::Identifying);
        self.start_job(Activity::Identifying, move |control| {
            let budget = budget_for(&pattern).min(LONGEST_FOLLOWED);
            let identity = identify(&pattern, budget, &Default::default(), &control.cancel)?;
            let (Identity::Repeats { period, displacement, .. }, Some(speed)) = (&identity, identity.speed()) else {
                return Ok(Event::Ship(None));
            };
            let live = if pattern.setting.rule.has_marks() { pattern.without_marks()? } else { pattern };
            let centre = live.body.bounds().map_or_else(Point::default, |bounds| middle(&bounds).wrapped());
            let drift = Drift {
                start: origin.moved(centre),
                start_generation: generation,
                period: *period,
                displacement: *displacement,
            };
            Ok(Event::Ship(Some((drift, speed))))
        });
        Ok(())
    }

    pub(super) fn next_cluster(&mut self, seen: Bounds) -> Result<(), DocumentError> {
        let body = self.board.current.engine.snapshot()?;
        self.start_job(Activity::Reading, move |_| {
            let found = glidefield_analysis::distant_groups(&*body.cells()?);
            let centre = middle(&seen).wrapped();
            let distance = |&at: &usize| {
                let other = middle(&found[at].into()).wrapped();
                other.x.abs_diff(centre.x).max(other.y.abs_diff(centre.y))
            };
            let nearest = (0..found.len()).min_by_key(distance).ok_or(DocumentError::Refused("the board is empty"))?;
            let visited = seen.clipped(&found[nearest]).is_some();
            let next = (nearest + usize::from(visited)) % found.len();
            Ok(Event::Cluster { area: found[next].into(), number: next + 1, count: found.len() })
        });
        Ok(())
    }
}
