//! The dialog that shows the manual. It needs no browser and no network, because the pages come with the program.

use egui::{Align, ComboBox, Label, Layout, RichText, Ui, Vec2, vec2};
use pulldown_cmark::HeadingLevel;

use crate::icons::Icon;
use crate::look;
use crate::manual::{Block, ManualPage, Span, anchor};

/// A page of the manual, and how far down it the reader had got, in points.
struct Bookmark {
    page: usize,
    offset: f32,
}

pub(crate) struct ManualView {
    pages: &'static [ManualPage],
    here: Bookmark,
    /// The blocks of the page on show.
    blocks: Vec<Block>,
    /// The size that each block had when it was last laid out. One that is out of view just leaves that much room.
    sizes: Vec<Vec2>,
    /// The anchor of a heading to scroll to.
    wanted: Option<String>,
    /// The places from which links were followed, the latest last.
    trail: Vec<Bookmark>,
    /// The link that was clicked in this frame.
    clicked: Option<String>,
}

impl ManualView {
    /// Opens the first of `pages`. `None` if there is none.
    pub(crate) fn new(pages: &'static [ManualPage]) -> Option<Self> {
        let here = Bookmark { page: 0, offset: 0.0 };
        let blocks = pages.first()?.blocks();
        Some(Self { pages, here, blocks, sizes: Vec::new(), wanted: None, trail: Vec::new(), clicked: None })
    }

    /// The index of the page to which `link` leads, or `None` if that is not in the manual.
    fn page_of(&self, link: &str) -> Option<usize> {
        match link.split('#').next().unwrap_or_default() {
            "" => Some(self.here.page),
            file => self.pages.iter().position(|page| page.file == file),
        }
    }

    /// Goes to `place`, and returns the place that was left.
    fn turn_to(&mut self, place: Bookmark) -> Bookmark {
        self.blocks = self.pages[place.page].blocks();
        self.sizes.clear();
        std::mem::replace(&mut self.here, place)
    }

    /// Shows the dialog for one frame. Returns true when it should close.
    pub(super) fn show(&mut self, ui: &mut Ui) -> bool {
        let is_closed = ui.horizontal(|ui| self.header(ui)).inner;
        let height = (ui.ctx().content_rect().height() - 130.0).max(120.0);
        let keys = 40.0 * look::arrows(ui, egui::Id::NULL) as f32;
        let area = look::list(height).vertical_scroll_offset((self.here.offset + keys).max(0.0));
        let blocks = std::mem::take(&mut self.blocks);
        let shown = area.show(ui, |ui| {
            ui.set_width(ui.available_width() - 12.0);
            self.sizes.resize(blocks.len(), Vec2::ZERO);
            let width = ui.available_width();
            for (at, block) in blocks.iter().enumerate() {
                let place = egui::Rect::from_min_size(ui.cursor().min, self.sizes[at]);
                if self.sizes[at].x == width && self.wanted.is_none() && !ui.is_rect_visible(place) {
                    ui.allocate_space(self.sizes[at]);
                } else {
                    self.sizes[at] = vec2(width, ui.push_id(at, |ui| self.block(ui, block)).response.rect.height());
                }
            }
        });
        self.blocks = blocks;
        self.wanted = None;
        self.here.offset = shown.state.clamped_offset().y;
        if let Some(link) = self.clicked.take()
            && let Some(page) = self.page_of(&link)
        {
            let left = self.turn_to(Bookmark { page, offset: 0.0 });
            self.trail.push(left);
            self.wanted = link.split_once('#').map(|(_, anchor)| anchor.into());
            ui.ctx().request_repaint();
        }
        is_closed
    }

    /// Shows Back, the lists of pages and sections, and Close. Returns whether Close was clicked.
    fn header(&mut self, ui: &mut Ui) -> bool {
        ui.heading("Manual");
        if ui.add_enabled(!self.trail.is_empty(), egui::Button::new("Back")).clicked()
            && let Some(place) = self.trail.pop()
        {
            self.turn_to(place);
        }
        let pages = ComboBox::from_id_salt("page").height(480.0).selected_text(self.pages[self.here.page].title());
        ui.name_inputs("Page", |ui| {
            pages.show_ui(ui, |ui| {
                for (at, page) in self.pages.iter().enumerate() {
                    if ui.selectable_label(at == self.here.page, page.title()).clicked() {
                        self.clicked = Some(page.file.into());
                    }
                }
            })
        });
        ui.name_inputs("Section", |ui| {
            ComboBox::from_id_salt("section").height(480.0).selected_text("Go to a section").show_ui(ui, |ui| {
                for block in &self.blocks {
                    if let Block::Heading { level: HeadingLevel::H2, text } = block
                        && ui.selectable_label(false, text).clicked()
                    {
                        self.clicked = Some(format!("#{}", anchor(text)));
                    }
                }
            })
        });
        let close = |ui: &mut Ui| Icon::CLOSE.button(ui, "Close the manual", false).clicked();
        ui.with_layout(Layout::right_to_left(Align::Center), close).inner
    }

    fn block(&mut self, ui: &mut Ui, block: &Block) {
        match block {
            Block::Heading { level, text } => {
                let size = match level {
                    HeadingLevel::H1 => 24.0,
                    HeadingLevel::H2 => 19.0,
                    _ => 16.0,
                };
                ui.add_space(8.0);
                let heading = ui.label(RichText::new(text).size(size).color(look::accent(ui)));
                if self.wanted.take_if(|wanted| *wanted == anchor(text)).is_some() {
                    heading.scroll_to_me_animation(Some(Align::Min), egui::style::ScrollAnimation::none());
                }
            }
            Block::Paragraph { marker, spans } => {
                ui.horizontal_top(|ui| {
                    if let Some(marker) = marker {
                        ui.add_sized([20.0, 16.0], Label::new(marker));
                    }
                    self.text(ui, spans, ui.available_width());
                });
            }
            Block::Code(code) => {
                look::card(ui).show(ui, |ui| {
                    ui.take_available_width();
                    ui.add(Label::new(RichText::new(code).monospace()).wrap().selectable(true));
                });
            }
            Block::Table(rows) => self.table(ui, rows),
        }
    }

    /// Shows a table whose columns share the width by the length of their longest cells.
    fn table(&mut self, ui: &mut Ui, rows: &[Vec<Vec<Span>>]) {
        let mut weights = vec![0.0f32; rows.first().map_or(0, Vec::len)];
        for row in rows {
            for (weight, cell) in weights.iter_mut().zip(row) {
                let letters: usize = cell.iter().map(|span| span.text.len()).sum();
                *weight = weight.max(letters.clamp(10, 90) as f32);
            }
        }
        let room = ui.available_width() - ui.spacing().item_spacing.x * weights.len() as f32;
        let unit = room / weights.iter().sum::<f32>();
        for row in rows {
            ui.horizontal_top(|ui| {
                for (weight, cell) in weights.iter().zip(row) {
                    self.text(ui, cell, weight * unit);
                }
            });
            ui.add(egui::Separator::default().spacing(0.0));
        }
    }

    /// Shows `spans` as running text that is `width` points wide.
    fn text(&mut self, ui: &mut Ui, spans: &[Span], width: f32) {
        let layout = Layout::left_to_right(Align::Min).with_main_wrap(true);
        ui.allocate_ui_with_layout(vec2(width, 0.0), layout, |ui| {
            ui.set_width(width);
            ui.spacing_mut().item_spacing = vec2(0.0, 2.0);
            for span in spans {
                let mut text = RichText::new(&span.text);
                if span.is_code {
                    text = text.monospace();
                }
                if span.is_strong {
                    text = text.background_color(ui.visuals().faint_bg_color);
                }
                if span.is_emphasised {
                    text = text.italics();
                }
                if span.link.as_ref().and_then(|link| self.page_of(link)).is_none() {
                    ui.add(Label::new(text).selectable(true));
                } else if ui.link(text).clicked() {
                    self.clicked = span.link.clone();
                }
            }
        });
    }
}
