//! The small bodies that the GPU knows: every spaceship, each common object as an island, and whatever is made of
//! common objects alone.
//!
//! A *form* is one such body in one phase and orientation. The GPU finds a form from its stamp, in a hash table with
//! linear probing. Forms are only ever added, so the GPU's copy is kept up to date by sending the table and the new
//! forms.

use std::sync::Arc;

use bytemuck::{Zeroable, cast, cast_slice};
use glidefield_analysis::{Catalogue, LONGEST_SHIP, LOOK, PeriodicCluster, Placed, Stamp, normalise};
use glidefield_model::{Point, Rect};
use rustc_hash::FxHashSet;

use super::layout::{COMMON, FORMS, FORMS_AT, Form, PLACES, PLACES_AT};

/// The most objects in one cluster of cells that the GPU counts by itself. Their indices share a 32-bit word, at four
/// bits each.
const MOST_OBJECTS: usize = 8;

/// The CPU's copy of the table of *forms* that the GPU recognises. A form is a small repeating cluster of cells in one
/// phase and orientation.
pub(super) struct Forms {
    /// The apgcodes of the common objects, which the GPU counts itself. The GPU refers to them by their indices here.
    common: Vec<Arc<str>>,
    /// The shapes that the GPU recognises. The first is a dummy, so that index 0 can mean "not found".
    forms: Vec<Form>,
    /// The bitmaps of the shapes that are already in `forms`.
    known: FxHashSet<Stamp>,
    /// The hash table that finds a shape from its bitmap. Each entry is an index into `forms`, or 0 if it is empty.
    places: Vec<u32>,
    /// How many entries of `forms` have been uploaded to the GPU, counting the dummy at index 0.
    sent: usize,
}

/// The 16 × 16 bitmap by which the GPU looks `body` up as an island (a set of touching cells). The top eight rows have
/// its first phase, and the bottom eight have the cells that are live in any phase. A cell in the far corner keeps the
/// bitmap from matching an ordinary cluster's. `None` unless `body` is one object, of period 1 or 2, within 8 × 8
/// cells.
fn island_of(body: &PeriodicCluster) -> Option<Stamp> {
    let phases = &body.cycle.phases;
    let corner = body.reach.min;
    if body.objects.len() != 1 || phases.len() > 2 || body.reach.width().max(body.reach.height()) > 8 {
        return None;
    }
    let envelope = phases.iter().flatten().map(|cell| cell.offset(0, 8));
    let cells = phases[0].iter().copied().chain(envelope).map(|cell| cell.counted_from(corner));
    Stamp::of(&cells.chain([Point::new(15, 15)]).collect::<Vec<_>>())
}

impl Forms {
    /// An empty table of shapes. `commonest` gives apgcodes, the commonest first, and the first `COMMON` of them become
    /// the objects that the GPU counts itself.
    pub(super) fn new(commonest: impl Iterator<Item = Arc<str>>) -> Self {
        Self {
            common: commonest.take(COMMON).collect(),
            forms: vec![Form::zeroed()],
            known: FxHashSet::default(),
            places: vec![0; PLACES],
            sent: 1,
        }
    }

    pub(crate) fn common(&self) -> &[Arc<str>] {
        &self.common
    }

    /// Adds the small repeating clusters that `catalogue` has cached to the table of shapes that the GPU recognises.
    pub(crate) fn learn(&mut self, catalogue: &Catalogue) {
        // Until the table of shapes that the GPU recognises is first uploaded, add every small repeating cluster of
        // cells to it. After that add only spaceships, since stationary clusters are added as the GPU meets them.
        let stamps =
            if self.sent == 1 { catalogue.small().keys().collect() } else { Vec::from_iter(catalogue.small_ships()) };
        for stamp in stamps {
            self.add(*stamp, &catalogue.small()[stamp], catalogue);
        }
    }

    /// Adds the repeating cluster `body`, whose bitmap is `stamp`, to the shapes that the GPU recognises, if it is a
    /// spaceship or consists of common objects. The last quarter of the table is kept for spaceships, and for single
    /// objects that are looked up as islands (sets of touching cells).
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

    /// Adds the spaceship whose bitmap is `first` to the shapes that the GPU recognises, in each phase that it shows at
    /// intervals of `LOOK` generations. The entries make a ring, in which each one's `later` is the index of the next.
    /// Returns `None`, and adds nothing, if a phase is not in `catalogue` or does not fit 16 × 16 cells, if the period
    /// is too long, or if the table is full.
    fn add_ship(&mut self, first: Stamp, catalogue: &Catalogue) -> Option<()> {
        let mut stamp = first;
        let mut ring = Vec::new();
        while ring.is_empty() || stamp != first {
            let body = catalogue.small().get(&stamp).filter(|body| body.cycle.phases.len() as u64 <= LONGEST_SHIP)?;
            let mut cells: Vec<Point> =
                Placed { body: Arc::clone(body), corner: Point::default(), since: 0 }.cells(LOOK).collect();
            let hop = normalise(&mut cells);
            let later = (self.forms.len() + ring.len() + 1) as u32;
            ring.push((stamp, Form { hop: [hop.x as i32, hop.y as i32], later, ..self.describe(stamp, body) }));
            stamp = Stamp::of(&cells)?;
        }
        let (_, last) = ring.last_mut()?;
        last.later = self.forms.len() as u32;
        if self.forms.len() + ring.len() > FORMS {
            return None;
        }
        for (stamp, form) in ring {
            self.insert(stamp, form);
        }
        Some(())
    }

    /// The GPU's table entry for the repeating cluster `body`, whose bitmap is `stamp`. The entry's `count` is 0 if the
    /// cluster has too many objects, or one that is not among the common objects that the GPU counts.
    fn describe(&self, stamp: Stamp, body: &PeriodicCluster) -> Form {
        let places = body.apgcodes().map(|code| self.common.iter().position(|common| common == code));
        let places =
            places.collect::<Option<Vec<_>>>().filter(|places| places.len() <= MOST_OBJECTS).unwrap_or_default();
        let Rect { min, max } = body.reach;
        let shift = body.cycle.shift;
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

    /// Appends the entry `form`, whose bitmap is `stamp`, to the shapes that the GPU recognises, and puts its index in
    /// the hash table by linear probing.
    fn insert(&mut self, stamp: Stamp, form: Form) {
        // This must be the hash that `form_of` in `shapes.wgsl` computes.
        let hash = form.stamp.iter().fold(0u32, |hash, &word| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b1));
        let mut place = (hash >> (32 - PLACES.ilog2())) as usize;
        while self.places[place] != 0 {
            place = (place + 1) % PLACES;
        }
        self.places[place] = self.forms.len() as u32;
        self.known.insert(stamp);
        self.forms.push(form);
    }

    /// The bytes to upload so that the GPU recognises the shapes added since the last call: the whole hash table and
    /// the new entries, each with its byte offset in the shader's `Known` buffer. Empty if nothing was added.
    pub(crate) fn take_uploads(&mut self) -> impl Iterator<Item = (u64, &[u8])> {
        let first = std::mem::replace(&mut self.sent, self.forms.len());
        let forms = (FORMS_AT + (first * size_of::<Form>()) as u64, cast_slice(&self.forms[first..]));
        (first < self.sent).then_some([(PLACES_AT, cast_slice(&self.places)), forms]).into_iter().flatten()
    }
}
