//! Cells that hover over the board before they land: a paste, or a selection that is being moved.

use std::sync::Arc;

use egui::{Color32, Context, Mesh, Painter, TextureHandle, Vec2, pos2};
use num_bigint::BigInt;

use super::{Canvas, Drag};
use crate::app::library::texture_of;
use crate::document::{Clip, Command, PasteMode, Turn};
use crate::model::{BigPoint, Bounds};
use crate::render::Raster;

/// The longest side of a preview, in texels.
const PREVIEW: usize = 2048;

pub(super) struct Floating {
    pub clip: Arc<Clip>,
    /// Where its middle is, from the centre of the canvas.
    pub offset: Vec2,
    /// Its picture, and the base-2 logarithm of the cells that a texel is wide.
    preview: Option<(TextureHandle, u32)>,
}

impl Floating {
    pub fn new(clip: Arc<Clip>, offset: Vec2) -> Self {
        Self { clip, offset, preview: None }
    }

    fn preview(&mut self, context: &Context) -> &(TextureHandle, u32) {
        self.preview.get_or_insert_with(|| {
            let longest = PREVIEW.min(context.input(|input| input.max_texture_side));
            let raster =
                Raster::new(&self.clip.cells, &self.clip.area, longest, &self.clip.rule.clone().unwrap_or_default());
            (texture_of(&raster, context), raster.shift)
        })
    }

    /// Draws the cells with the first at `origin`.
    pub fn paint(&mut self, canvas: &Canvas, painter: &Painter, origin: &BigPoint, colour: Color32) {
        let area = self.clip.at(origin);
        let colour =
            if self.clip.rule.as_ref().is_some_and(|rule| rule.states() > 2) { Color32::WHITE } else { colour };
        let (texture, shift) = self.preview(painter.ctx());
        let [width, height] = texture.resolution().map(|side| num_bigint::BigUint::from(side) << *shift);
        let [from, to] = canvas.camera.span_of(&Bounds { width, height, ..area });
        let mut mesh = Mesh::with_texture(texture.id());
        for distance in canvas.corners([from, to]) {
            let along = |axis: usize| ((distance[axis] - from[axis]) / (to[axis] - from[axis]).max(1e-9)) as f32;
            mesh.vertices.push(egui::epaint::Vertex {
                pos: canvas.position(distance),
                uv: pos2(along(0), along(1)),
                color: colour,
            });
        }
        mesh.indices = vec![0, 1, 2, 0, 2, 3];
        painter.add(mesh);
    }
}

impl Canvas {
    pub fn is_pasting(&self) -> bool {
        self.floating.is_some()
    }

    /// Starts to paste `clip`, under the pointer or else in the middle.
    pub fn float(&mut self, clip: Arc<Clip>) {
        let offset = self.hovered.as_ref().map_or(Vec2::ZERO, |cell| self.middle_of(cell) - self.rect.center());
        let fills = self.camera.zoom_to_fill(&clip.area.into(), self.viewport());
        if fills < self.camera.zoom() {
            self.zoom_to((fills - 0.3).floor());
        }
        self.floating = Some(Floating::new(clip, offset));
    }

    /// Shows `clip` as the selection that is being dragged.
    pub fn carry(&mut self, clip: Arc<Clip>) {
        if let Some(Drag::Move { carried, .. }) = &mut self.drag {
            *carried = Some(Floating::new(clip, Vec2::ZERO));
        }
    }

    pub fn drop_paste(&mut self) {
        self.floating = None;
    }

    pub fn turn_paste(&mut self, turn: Turn) {
        self.floating =
            self.floating.take().map(|paste| Floating::new(Arc::new(paste.clip.turned(turn)), paste.offset));
    }

    pub fn next_paste_mode(&mut self) -> PasteMode {
        self.paste_mode = PasteMode::ALL[(self.paste_mode as usize + 1) % PasteMode::ALL.len()];
        self.paste_mode
    }

    /// Where the first cell of a paste would land.
    pub(super) fn landing(&self, paste: &Floating) -> BigPoint {
        let BigPoint { x, y } = self.cell_at(self.rect.center() + paste.offset);
        BigPoint { x: x - BigInt::from(paste.clip.area.width() / 2), y: y - BigInt::from(paste.clip.area.height() / 2) }
    }

    /// The command that puts the paste on the board. It stays in hand if it is wanted `again`.
    pub fn place_paste(&mut self, again: bool) -> Option<Command> {
        let paste = self.floating.take()?;
        let (clip, at) = (Arc::clone(&paste.clip), self.landing(&paste));
        self.floating = again.then_some(paste);
        Some(Command::Paste { clip, at, mode: self.paste_mode })
    }
}
