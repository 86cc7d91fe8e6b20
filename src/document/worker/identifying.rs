//! Questions about the cells that take a thread of their own: what they are, how they move, and where the next group
//! lies.

use std::sync::Arc;

use glidefield_analysis::{Identity, Inventory, Measures, budget_for, examine, identify};
use glidefield_model::{BigPoint, Bounds, Pattern, Point};

use super::DocumentWorker;
use crate::drift::Drift;
use crate::edits::middle;
use crate::error::DocumentError;
use crate::event::Event;
use crate::findings::Findings;
use crate::status::Activity;

/// The longest period, in generations, of a spaceship that the view can follow.
const LONGEST_FOLLOWED: u64 = 8192;

impl DocumentWorker {
    /// The selected cells as a pattern alone on an unbounded plane, and the board's coordinates of that pattern's
    /// origin. The board is unchanged. Fails if nothing is selected.
    pub(super) fn isolated(&mut self) -> Result<(Pattern, BigPoint), DocumentError> {
        let mut planner = self.board.planner();
        let (pattern, corner) = planner.isolated()?;
        Ok((pattern, planner.area()?.origin().moved(corner.opposite())))
    }

    /// Starts a background job that finds out what the selected cells are, or what the whole board is if nothing is
    /// selected. The window gets the result as `Event::Identified`. Any earlier such job is cancelled. The result
    /// carries the board's `era`, an id that changes with each edit, to show when it is out of date.
    pub(super) fn identify(&mut self) -> Result<(), DocumentError> {
        let is_of_selection = self.board.selection.is_some();
        let (pattern, origin) = if is_of_selection { self.isolated()? } else { (self.pattern()?, BigPoint::default()) };
        let generation = self.board.setting().signed_generation();
        let era = self.board.here().era;
        self.jobs.cancel(|kind| kind == Activity::Identifying);
        self.start_job(Activity::Identifying, move |control| {
            let (identity, mut inventory) =
                examine(&pattern, budget_for(&pattern), &Default::default(), &control.cancel)?;
            // Convert the origin of the list of objects from the pattern's coordinates to the board's.
            if let Some(Inventory { origin: own, .. }) = &mut inventory {
                *own = BigPoint { x: origin.x + &own.x, y: origin.y + &own.y };
            }
            let measures = Measures::of(&pattern, &identity, &Default::default(), &control.cancel)?;
            let rule = pattern.setting.rule;
            Ok(Event::Identified(Arc::new(Findings {
                identity,
                inventory,
                measures,
                rule,
                is_of_selection,
                generation,
                era,
            })))
        });
        Ok(())
    }

    /// Starts a background job that finds out whether the selected cells are a spaceship. The window gets
    /// `Event::Ship`, with the ship's motion and speed, or with `None` if they are not one. Periods of up to
    /// `LONGEST_FOLLOWED` generations are tried. Marks (the annotating states of a History or Super rule) are left out
    /// when the ship's centre is found.
    pub(super) fn find_ship(&mut self) -> Result<(), DocumentError> {
        let (pattern, origin) = self.isolated()?;
        let generation = self.board.setting().signed_generation();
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

    /// Starts a background job that splits the board into well-separated groups of cells, and tells the window which to
    /// show next. That is the group nearest to the area `seen`, or the following group if the nearest is already in
    /// that area.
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
