//! What part of a layer is on show. It is kept even with no window, since scripts read it back.

use glidefield_model::{BigPoint, Bounds};
use num_bigint::{BigInt, BigUint};

/// The view of a layer.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// The cell in the middle of the viewport.
    pub centre: BigPoint,
    /// The magnification: a cell is 2^`zoom` pixels wide.
    pub zoom: i64,
    /// The width and height of the viewport, in pixels.
    pub viewport: [i64; 2],
}

impl Default for View {
    fn default() -> Self {
        Self { centre: BigPoint::default(), zoom: 4, viewport: [1024, 768] }
    }
}

impl View {
    // Golly's limits.
    const GREATEST_ZOOM: i64 = 5;
    const LEAST_ZOOM: i64 = -(1 << 20);

    pub(crate) fn set_zoom(&mut self, zoom: i64) {
        self.zoom = zoom.clamp(Self::LEAST_ZOOM, Self::GREATEST_ZOOM);
    }

    /// The cells that are wholly in view.
    fn area(&self) -> Bounds {
        let [width, height] = self.viewport.map(|pixels| {
            let pixels = BigUint::from(pixels.unsigned_abs());
            if self.zoom >= 0 { pixels >> self.zoom } else { pixels << -self.zoom }.max(1u8.into())
        });
        let x = &self.centre.x - BigInt::from(&width >> 1);
        let y = &self.centre.y - BigInt::from(&height >> 1);
        Bounds { x, y, width, height }
    }

    pub(crate) fn shows(&self, area: &Bounds) -> bool {
        self.area().encloses(area)
    }

    /// Centres the view on `area`, at the greatest magnification that shows all of it. With no area, centres it on
    /// (0, 0).
    pub(crate) fn fit(&mut self, area: Option<&Bounds>) {
        let Some(area) = area else {
            self.centre = BigPoint::default();
            self.zoom = Self::GREATEST_ZOOM;
            return;
        };
        self.centre.x = &area.x + BigInt::from(&area.width >> 1);
        self.centre.y = &area.y + BigInt::from(&area.height >> 1);
        // No viewport is 2^64 pixels wide, so the search need not start nearer than this.
        self.set_zoom(64 - area.width.bits().max(area.height.bits()) as i64);
        while !self.shows(area) && self.zoom > Self::LEAST_ZOOM {
            self.zoom -= 1;
        }
    }
}
