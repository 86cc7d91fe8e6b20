//! The small bodies that the GPU knows: every spaceship, each common object as an island, and whatever is made of
//! common objects alone.

use std::sync::Arc;

use bytemuck::{Zeroable, cast, cast_slice};
use glidefield_analysis::{Catalogue, LONGEST_SHIP, LOOK, PeriodicCluster, Placed, Stamp, normalise};
use glidefield_model::{Point, Rect};
use rustc_hash::FxHashSet;

use super::layout::{COMMON, FORMS, FORMS_AT, Form, PLACES, PLACES_AT};

/// The most objects of a form that the GPU counts.
const MOST_OBJECTS: usize = 8;

pub(super) struct Forms {
    common: Vec<Arc<str>>,
    /// The first stands for none.
    forms: Vec<Form>,
    known: FxHashSet<Stamp>,
    places: Vec<u32>,
    /// How many of them the GPU has.
    sent: usize,
}

/// The stamp by which the GPU knows an object of period 1 or 2 as an island: its first phase, and eight rows below that
/// its envelope. A cell in the far corner keeps it from being any cluster's.
fn island_of(body: &PeriodicCluster) -> Option<Stamp> {
    let (phases, corner) = (&body.cycle.phases, body.reach.min);
    (body.objects.len() == 1 && phases.len() <= 2 && body.reach.width().max(body.reach.height()) <= 8).then_some(())?;
    let envelope = phases.iter().flatten().map(|cell| cell.offset(0, 8));
    let cells = phases[0].iter().copied().chain(envelope).map(|cell| cell.counted_from(corner));
    Stamp::of(&cells.chain([Point::new(15, 15)]).collect::<Vec<_>>())
}

impl Forms {
    pub(super) fn new(commonest: impl Iterator<Item = Arc<str>>) -> Self {
        let (common, forms) = (commonest.take(COMMON).collect(), vec![Form::zeroed()]);
        Self { common, forms, known: FxHashSet::default(), places: vec![0; PLACES], sent: 1 }
    }

    pub(crate) fn common(&self) -> &[Arc<str>] {
        &self.common
    }

    pub(crate) fn learn(&mut self, catalogue: &Catalogue) {
        // Those that stay in place are learnt as the GPU meets them, once it has a start.
        let stamps =
            if self.sent == 1 { catalogue.small().keys().collect() } else { Vec::from_iter(catalogue.small_ships()) };
        stamps.into_iter().for_each(|stamp| self.add(*stamp, &catalogue.small()[stamp], catalogue));
    }

    /// Adds a body if the GPU has a use for it. A quarter of the room is kept for spaceships and islands.
    pub(super) fn add(&mut self, stamp: Stamp, body: &Arc<PeriodicCluster>, catalogue: &Catalogue) {
        if self.known.contains(&stamp) {
            return;
        }
        if body.moves() {
            self.add_ship(stamp, catalogue);
        } else if let form @ Form { count: 1.., .. } = self.describe(stamp, body) {
            if let Some(island) = island_of(body).filter(|it| !self.known.contains(it) && self.forms.len() < FORMS) {
                self.insert(island, Form { stamp: cast(island.0), ..form });
            }
            if self.forms.len() < FORMS / 4 * 3 {
                self.insert(stamp, form);
            }
        }
    }

    /// Adds a spaceship as it is at each look, if it always fits a stamp.
    fn add_ship(&mut self, first: Stamp, catalogue: &Catalogue) -> Option<()> {
        let (mut stamp, mut chain) = (first, Vec::new());
        while chain.is_empty() || stamp != first {
            let body = catalogue.small().get(&stamp).filter(|body| body.cycle.phases.len() as u64 <= LONGEST_SHIP)?;
            let mut cells: Vec<Point> =
                Placed { body: Arc::clone(body), corner: Point::default(), since: 0 }.cells(LOOK).collect();
            let (hop, later) = (normalise(&mut cells), (self.forms.len() + chain.len() + 1) as u32);
            chain.push((stamp, Form { hop: [hop.x as i32, hop.y as i32], later, ..self.describe(stamp, body) }));
            stamp = Stamp::of(&cells)?;
        }
        chain.last_mut()?.1.later = self.forms.len() as u32;
        (self.forms.len() + chain.len() <= FORMS)
            .then(|| chain.into_iter().for_each(|(stamp, form)| self.insert(stamp, form)))
    }

    fn describe(&self, stamp: Stamp, body: &PeriodicCluster) -> Form {
        let places = body.apgcodes().map(|code| self.common.iter().position(|common| common == code));
        let places =
            places.collect::<Option<Vec<_>>>().filter(|places| places.len() <= MOST_OBJECTS).unwrap_or_default();
        let (Rect { min, max }, shift) = (body.reach, body.cycle.shift);
        Form {
            stamp: cast(stamp.0),
            objects: places.iter().fold(0, |all, &place| all << 4 | place as u32),
            count: places.len() as u32,
            cells: body.cycle.phases[0].len() as u32,
            peak: body.peak_population() as u32,
            reach: [min.x, min.y, max.x, max.y].map(|edge| edge as i32),
            shift: [shift.x as i32, shift.y as i32],
            period: body.cycle.phases.len() as u32,
            ..Form::zeroed()
        }
    }

    fn insert(&mut self, stamp: Stamp, form: Form) {
        // As `form_of` in `shapes.wgsl` hashes it.
        let hash = form.stamp.iter().fold(0u32, |hash, &word| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b1));
        let mut place = (hash >> (32 - PLACES.ilog2())) as usize;
        while self.places[place] != 0 {
            place = (place + 1) % PLACES;
        }
        self.places[place] = self.forms.len() as u32;
        self.known.insert(stamp);
        self.forms.push(form);
    }

    /// What must be copied to the GPU since this was last asked, and where to.
    pub(crate) fn take_news(&mut self) -> impl Iterator<Item = (u64, &[u8])> {
        let first = std::mem::replace(&mut self.sent, self.forms.len());
        let forms = (FORMS_AT + (first * size_of::<Form>()) as u64, cast_slice(&self.forms[first..]));
        (first < self.sent).then_some([(PLACES_AT, cast_slice(&self.places)), forms]).into_iter().flatten()
    }
}
