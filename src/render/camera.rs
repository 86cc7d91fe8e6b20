//! Which part of the board is seen, and how large.
//!
//! The centre is a whole cell of any size plus a fraction, and only distances from it become floats. So the picture
//! is as exact at 2^100 as at the origin.

use glidefield_engine::View;
use glidefield_format::viewer::{Opening, Script};
use glidefield_model::{BigPoint, Bounds, Setting, Tree};
use num_bigint::{BigInt, BigUint};
use num_traits::{FromPrimitive, ToPrimitive};

use super::CellLayout;

/// A place on the board and a scale. Positions on the screen are in physical pixels from the centre of the viewport.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    cell: BigPoint,
    /// Where the viewport's centre lies within the centre cell, as x and y from 0 to 1.
    fraction: [f64; 2],
    /// The base-2 logarithm of the pixels that a cell is wide.
    zoom: f64,
    /// The shape in which cells are drawn. See [`crate::Style::layout`].
    pub layout: CellLayout,
}

impl Default for Camera {
    fn default() -> Self {
        Self { cell: BigPoint::default(), fraction: [0.0; 2], zoom: 4.0, layout: CellLayout::Squares }
    }
}

impl Camera {
    /// The largest zoom, at which a cell is 256 pixels wide.
    const MAX_ZOOM: f64 = 8.0;
    /// The smallest zoom (base-2 logarithm of a cell's width in pixels), which is far enough out to see the largest
    /// possible quadtree whole.
    const MIN_ZOOM: f64 = -(Tree::MAX_LEVEL as f64);
    /// The share of the viewport that [`Self::fit`] fills. The rest is margin.
    const FIT_SHARE: f64 = 0.94;

    /// The base-2 logarithm of the pixels that a cell is wide. It is negative when cells share a pixel.
    pub fn zoom(&self) -> f64 {
        self.zoom
    }

    /// The cell in the middle of the viewport.
    pub fn centre(&self) -> &BigPoint {
        &self.cell
    }

    /// The width of a cell in pixels. It is 0 when the camera is so far out that the width underflows a float.
    pub fn scale(&self) -> f64 {
        self.zoom.exp2()
    }

    /// The base-2 logarithm of the unit, in cells, in which the camera counts distances. It is 0 until a pixel is over
    /// 2^20 cells wide, and then grows with the zoom, which keeps distances within the range of a float.
    fn unit(&self) -> u32 {
        (-self.zoom - 20.0).max(0.0) as u32
    }

    fn pixels_a_unit(&self) -> f64 {
        (self.zoom + f64::from(self.unit())).exp2()
    }

    /// The board position under `pixel`, which is counted from the viewport's centre. The result is relative to the top
    /// left corner of the centre cell, in units of 2^`self.unit()` cells.
    fn place(&self, pixel: [f64; 2]) -> [f64; 2] {
        let [x, y] = self.layout.to_board(pixel.map(|along| along / self.pixels_a_unit()));
        if self.unit() == 0 { [x + self.fraction[0], y + self.fraction[1]] } else { [x, y] }
    }

    /// The cell at the offset `units` from the centre cell, where one unit is 2^`self.unit()` cells.
    fn offset(&self, units: [f64; 2]) -> BigPoint {
        let [dx, dy] = units.map(|along| BigInt::from_f64(along).unwrap_or_default() << self.unit());
        BigPoint { x: &self.cell.x + dx, y: &self.cell.y + dy }
    }

    /// The cell under `pixel`, which is counted from the centre of the viewport.
    pub fn cell_at(&self, pixel: [f64; 2]) -> BigPoint {
        self.offset(self.layout.cell(&self.cell, self.place(pixel)))
    }

    /// The offset from the camera's centre to the top left corner of `cell`, in pixels along the board's own axes
    /// (which are slanted on a hexagonal lattice). A very large offset is clamped to `FAR`.
    pub fn distance_to(&self, cell: &BigPoint) -> [f64; 2] {
        // The limit on a distance, in pixels: far enough to be off any screen, and small enough that two can be added.
        const FAR: f64 = 1e12;
        // `self.fraction` is where the camera's centre lies within its cell. Distances are counted in units of
        // 2^`self.unit()` cells.
        let along = |to: &BigInt, from: &BigInt, fraction: f64| {
            let units = ((to - from) >> self.unit()).to_f64().unwrap_or(0.0);
            ((units - if self.unit() == 0 { fraction } else { 0.0 }) * self.pixels_a_unit()).clamp(-FAR, FAR)
        };
        [along(&cell.x, &self.cell.x, self.fraction[0]), along(&cell.y, &self.cell.y, self.fraction[1])]
    }

    /// The offsets from the camera's centre to the top left and bottom right corners of `area`, in pixels along the
    /// board's axes.
    pub fn span_of(&self, area: &Bounds) -> [[f64; 2]; 2] {
        let last = area.last();
        [self.distance_to(&area.origin()), self.distance_to(&BigPoint { x: last.x + 1, y: last.y + 1 })]
    }

    /// Converts an offset in pixels along the board's axes to an offset on the screen. They are equal for squares.
    pub fn project(&self, distance: [f64; 2]) -> [f64; 2] {
        self.layout.to_screen(distance)
    }

    /// The place nearest to `pixel` at which to put the camera's centre so that cells begin where pixels do, and their
    /// edges are sharp.
    pub fn snapped(&self, pixel: [f32; 2]) -> [f32; 2] {
        let corner = self.project(self.distance_to(&self.cell)).map(|along| along as f32);
        [0, 1].map(|axis| (pixel[axis] + corner[axis]).round() - corner[axis])
    }

    /// Moves the camera's centre to the place on the board that is now under `pixel`, counted from the viewport's
    /// centre.
    pub fn pan(&mut self, pixel: [f64; 2]) {
        let place = self.place(pixel);
        self.cell = self.offset(place.map(f64::floor));
        // The camera's centre is stored as a whole cell, and the `fraction` of a cell by which the centre lies beyond
        // that cell's corner.
        self.fraction = place.map(|along| along - along.floor());
    }

    /// Moves the centre by whole cells.
    pub fn shift(&mut self, x: &BigInt, y: &BigInt) {
        self.cell = BigPoint { x: &self.cell.x + x, y: &self.cell.y + y };
    }

    /// Sets the zoom (the base-2 logarithm of a cell's width in pixels), within its limits. The place on the board
    /// under `pixel`, counted from the viewport's centre, stays under that pixel.
    pub fn zoom_about(&mut self, pixel: [f64; 2], zoom: f64) {
        self.pan(pixel);
        self.zoom = zoom.clamp(Self::MIN_ZOOM, Self::MAX_ZOOM);
        self.pan(pixel.map(|along| -along));
    }

    /// Sets the zoom (the base-2 logarithm of a cell's width in pixels), within its limits, and keeps the centre.
    pub fn zoom_to(&mut self, zoom: f64) {
        self.zoom = zoom.clamp(Self::MIN_ZOOM, Self::MAX_ZOOM);
    }

    /// The board coordinates of the camera's centre, as nearly as floats hold them. A cell reaches from its own
    /// coordinates to the next.
    pub fn position(&self) -> [f64; 2] {
        let whole = [&self.cell.x, &self.cell.y].map(|along| along.to_f64().unwrap_or(0.0));
        [whole[0] + self.fraction[0], whole[1] + self.fraction[1]]
    }

    /// The board coordinates of the place under `pixel`, which is counted from the viewport's centre.
    pub fn position_at(&self, pixel: [f64; 2]) -> [f64; 2] {
        let [x, y] = self.layout.to_board(pixel.map(|along| along / self.scale()));
        let centre = self.position();
        [centre[0] + x, centre[1] + y]
    }

    /// Moves the centre right and down by so many `cells`, which need not be whole.
    pub fn slide(&mut self, cells: [f64; 2]) {
        let place = [self.fraction[0] + cells[0], self.fraction[1] + cells[1]];
        let [x, y] = place.map(|along| BigInt::from_f64(along.floor()).unwrap_or_default());
        self.shift(&x, &y);
        self.fraction = place.map(|along| along - along.floor());
    }

    /// Centres on the place with these board coordinates.
    pub fn move_to(&mut self, position: [f64; 2]) {
        self.cell = BigPoint::default();
        self.fraction = [0.0; 2];
        self.slide(position);
    }

    /// Takes the centre and the zoom that `script` gives for the generation in `setting`, as far as it gives them.
    /// `density` is the pixels in a point.
    pub fn open_as(&mut self, script: &Script, setting: &Setting, density: f64) {
        let Opening { centre, zoom, track, .. } = script.opening;
        let travel = track.unwrap_or_default().map(|speed| speed * script.elapsed(setting));
        let position = self.position();
        self.slide([0, 1].map(|axis| centre[axis].map_or(0.0, |along| along + travel[axis] - position[axis])));
        if let Some(zoom) = zoom {
            self.zoom_to((zoom * density).log2());
        }
    }

    /// The camera that is a `share`, from 0 to 1, of the way from this one to `end`. The zoom changes at a steady rate,
    /// about the one place on the board that both cameras show at the same pixel.
    pub fn towards(&self, end: &Self, share: f64) -> Self {
        if end.zoom > self.zoom {
            return end.towards(self, 1.0 - share);
        }
        // This camera is the closer one. Counting from it keeps the error in proportion to the width of the view.
        let doublings = self.zoom - end.zoom;
        let narrowest = (-doublings).exp2();
        let width = ((share - 1.0) * doublings).exp2();
        let moved = if doublings < 1e-6 { share } else { (width - narrowest) / (1.0 - narrowest) };
        let corner = end.distance_to(&self.cell);
        let distance = [0, 1].map(|axis| -moved * (corner[axis] + self.fraction[axis] * end.scale()));
        let mut camera = Self { zoom: end.zoom, ..self.clone() };
        camera.pan(self.project(distance));
        camera.zoom = self.zoom - share * doublings;
        camera
    }

    /// Centres on the middle of `cell`.
    pub fn look_at(&mut self, cell: BigPoint) {
        self.cell = cell;
        self.fraction = [0.5; 2];
    }

    /// Centres on the middle of `area`.
    pub fn centre_on(&mut self, area: &Bounds) {
        self.cell =
            BigPoint { x: &area.x + BigInt::from(&area.width >> 1), y: &area.y + BigInt::from(&area.height >> 1) };
        // The camera's centre is stored as a whole cell and a `fraction` of a cell, which is a half along a side of odd
        // length.
        self.fraction = [&area.width, &area.height].map(|side| if side.bit(0) { 0.5 } else { 0.0 });
    }

    /// The largest zoom (the base-2 logarithm of a cell's width in pixels) at which all of `area` fits in a viewport of
    /// this width and height in pixels.
    pub fn zoom_to_fill(&self, area: &Bounds, viewport: [f64; 2]) -> f64 {
        // Divide the sides of a huge area by 2^`unit`, so that they fit in floats. `unit` is later subtracted from the
        // zoom, which is a base-2 logarithm, to make up for the division.
        let unit = area.width.bits().max(area.height.bits()).saturating_sub(60);
        let [width, height] = [&area.width, &area.height].map(|side| (side >> unit).to_f64().unwrap_or(1.0).max(1.0));
        let [across, down] = self.layout.to_screen([width + 2.0 * self.layout.overhang(), -height]);
        (viewport[0] / across).min(viewport[1] / -down).log2() - unit as f64
    }

    /// Centres on `area`, and zooms so that all of it shows in `viewport` (width and height in pixels) with a small
    /// margin. A cell is made at most `largest` pixels wide.
    pub fn fit(&mut self, area: &Bounds, viewport: [f64; 2], largest: f64) {
        let largest = largest / (1.0 + 2.0 * self.layout.overhang());
        let zoom = self.zoom_to_fill(area, viewport.map(|side| side.max(1.0) * Self::FIT_SHARE)).min(largest.log2());
        // Once a cell is at least two pixels wide (`zoom` is the base-2 logarithm of that width), round the width down
        // to whole pixels, so that all cells are equally wide and sharp.
        let zoom = if zoom >= 1.0 { (zoom.exp2() + 1e-9).floor().log2() } else { zoom };
        self.zoom = zoom.clamp(Self::MIN_ZOOM, Self::MAX_ZOOM);
        self.centre_on(area);
    }

    /// The bounding box of the cells that show in a viewport of this width and height in pixels.
    pub fn visible(&self, viewport: [f64; 2]) -> Bounds {
        let corner = |sign: f64| self.offset(self.place(viewport.map(|side| sign * side / 2.0)).map(f64::floor));
        Bounds::spanning(&corner(-1.0), &corner(1.0))
    }

    /// The area and resolution at which to sample the board, so as to cover `viewport` (width and height in pixels) and
    /// `margin` pixels around it. A sampled pixel is never much smaller than a screen pixel, so that no cell is lost
    /// between two screen pixels. The resolution is lowered if the sample would not fit in a texture.
    pub fn view(&self, viewport: [f64; 2], margin: f64) -> View {
        // The longest side of a texture that every adapter allows.
        const LONGEST: u32 = 8192;
        let area = self.visible(viewport.map(|side| side + 2.0 * margin));
        let least = (-self.zoom - 0.5).ceil().max(0.0) as u32;
        let too_wide = (&area.width).max(&area.height) / BigUint::from(LONGEST - 4);
        // Each sampled pixel covers 2^`shift` × 2^`shift` cells.
        let shift = least.max(too_wide.bits() as u32);
        let side = |cells: &BigUint| (cells >> shift).to_u32().unwrap_or(0) + 4;
        let origin = BigPoint { x: (&area.x >> shift) - 1, y: (&area.y >> shift) - 1 };
        View { origin, shift, width: side(&area.width), height: side(&area.height) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn far(bits: u32, dx: i32, dy: i32) -> BigPoint {
        BigPoint { x: (BigInt::from(1) << bits) + dx, y: -(BigInt::from(1) << bits) + dy }
    }

    #[test]
    fn zooming_keeps_the_cell_under_the_pointer_at_any_distance() {
        for bits in [0, 62, 200] {
            let mut camera = Camera::default();
            camera.look_at(far(bits, 0, 0));
            assert_eq!(camera.cell_at([160.0, -48.0]), far(bits, 10, -3));
            for zoom in [7.3, -9.0, 0.4, 4.0] {
                camera.zoom_about([160.0, -48.0], zoom);
                assert_eq!(camera.cell_at([160.0, -48.0]), far(bits, 10, -3));
            }
        }
    }

    #[test]
    fn a_zoom_between_two_views_keeps_the_closer_in_sight() {
        for bits in [0, 200] {
            let mut near = Camera::default();
            near.look_at(far(bits, 0, 0));
            let mut wide = near.clone();
            wide.slide([900.25, -400.0]);
            wide.zoom_to(-2.0);
            let seen = near.visible([800.0, 600.0]);
            for share in [0.1, 0.5, 0.9] {
                assert!(wide.towards(&near, share).visible([800.0, 600.0]).encloses(&seen), "{share}");
            }
            assert_eq!([near.towards(&wide, 0.0), near.towards(&wide, 1.0)], [near, wide]);
        }
    }

    #[test]
    fn a_fitted_area_is_in_view_at_any_size() {
        for layout in [CellLayout::Squares, CellLayout::Hexagons] {
            for bits in [0, 9, 64, 2000] {
                let area = Bounds::spanning(&BigPoint::default(), &far(bits, 0, 0));
                let mut camera = Camera { layout, ..Camera::default() };
                camera.fit(&area, [800.0, 600.0], 32.0);
                assert!(camera.visible([800.0, 600.0]).encloses(&area));
                let view = camera.view([800.0, 600.0], 0.0);
                assert!(view.area().encloses(&area) && view.width < 1800, "{view:?}");
            }
        }
    }

    #[test]
    fn a_triangle_shares_its_edges_with_the_three_cells_that_its_rule_counts() {
        for (x, across_flat_side) in [(0, -1), (1, 1)] {
            let layout = CellLayout::Triangles { origin_points_down: true };
            let mut camera = Camera { layout, ..Camera::default() };
            camera.look_at(glidefield_model::Point::new(x, 0).into());
            let at = |dx: f64, dy: f64| {
                let cell = camera.cell_at([dx, dy * across_flat_side as f64]).to_point().unwrap();
                (cell.x - x, cell.y)
            };
            // A cell is 32 pixels wide at its flat side, and 27.7 pixels high.
            assert_eq!([at(-14.0, 13.0), at(14.0, 13.0), at(0.0, -13.0)], [(0, 0); 3]);
            assert_eq!([at(-3.0, -12.0), at(3.0, -12.0), at(0.0, 15.0)], [(-1, 0), (1, 0), (0, across_flat_side)]);
        }
    }

    #[test]
    fn a_hexagon_touches_the_six_cells_that_its_rule_counts() {
        let mut camera = Camera { layout: CellLayout::Hexagons, ..Camera::default() };
        camera.look_at(BigPoint::default());
        let around = (0..6).map(|turn| {
            let (sin, cos) = (f64::from(turn) * std::f64::consts::FRAC_PI_3).sin_cos();
            camera.cell_at([cos * 9.0, sin * 9.0]).to_point().map(|cell| (cell.x, cell.y)).unwrap()
        });
        assert_eq!(around.collect::<Vec<_>>(), [(1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1), (0, -1)]);
    }
}
