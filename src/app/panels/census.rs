//! The list of what a soup search has found, with its filter and its order. A click on a line takes that object in
//! hand, and the button beside it opens the soup that made it.

use std::sync::Arc;

use egui::{Align, ComboBox, Context, Layout, Ui, vec2};
use glidefield_analysis::Direction;
use glidefield_document::Command;
use glidefield_format::Rules;
use glidefield_search::{self as search, Filter, Find, Lister, Merged, ObjectKind, Order, Row, Scouted, Search};
use rustc_hash::FxHashMap;

use crate::file_purpose::FilePurpose;
use crate::scope::{Request, Scope};
use crate::thumbnails::{PatternLocation, Thumbnails};
use crate::{look, numbers};

/// The width, in points, that a line leaves for the list's scroll bar.
const SCROLL_BAR: f32 = 8.0;

/// A census, with a row for each kind of object in it.
pub(super) struct Listing {
    pub sum: Merged,
    rows: Vec<Row>,
    /// The notable soups, each with the number by which `sum` knows it.
    finds: Vec<Line>,
}

/// One line of the list.
#[derive(Clone)]
struct Line {
    /// The name or description, at the left.
    what: String,
    /// The text at the right: how often the object was seen, or nothing.
    beside: String,
    /// The object's code, or `None` for a soup that is notable as a whole.
    code: Option<String>,
    /// The number of a soup that shows this.
    soup: u64,
}

impl Line {
    fn of(row: &Row) -> Self {
        let name = row.name.unwrap_or(&row.code);
        let what = match row.speed {
            Some(speed) if row.name.is_some() => format!("{name}, {}", speed.fraction()),
            Some(speed) => match speed.direction() {
                Direction::Orthogonal => format!("{}, p{}", speed.fraction(), speed.period),
                Direction::Diagonal => format!("{} diag., p{}", speed.fraction(), speed.period),
                Direction::Oblique => speed.fraction(),
            },
            None => name.into(),
        };
        let count = numbers::grouped(&row.count.into());
        let beside = if row.is_escaping { format!("({count})") } else { count };
        Self { what, beside, code: Some(row.code.clone()), soup: row.soup }
    }
}

impl Listing {
    /// The ships that a quick look has `found`, for a search whose census `sum` is still empty.
    pub(super) fn of_first_look(sum: Merged, found: Scouted) -> Self {
        let rows = found.ships.into_iter().map(|ship| Row { is_escaping: true, ..ship }).collect();
        Self { sum, rows, finds: Vec::new() }
    }

    pub(super) fn new(sum: Merged, lister: &mut Lister) -> Self {
        let rows = lister.rows(&sum.census, &Filter::default(), Order::default());
        let line = |(find, soup): (Find<'_>, u64)| match find {
            Find::Rare { apgcode, .. } if let Some(row) = rows.iter().find(|row| row.code == apgcode) => Line::of(row),
            _ => {
                let what = numbers::capitalised(find.describe(&sum.search.rule));
                Line { what, beside: String::new(), code: None, soup }
            }
        };
        let finds = sum.census.finds().into_iter().map(line).collect();
        Self { sum, rows, finds }
    }
}

/// The rows of one census that pass one filter, in one order. They are kept, since a census may have many thousands.
struct Chosen {
    listing: Arc<Listing>,
    filter: Filter,
    order: Order,
    rows: Vec<Row>,
    /// The picture of each line that has been in view.
    pictures: FxHashMap<Pictured, PatternLocation>,
}

/// What a line's picture shows: the object with this code, or else the soup with this number.
#[derive(PartialEq, Eq, Hash)]
struct Pictured {
    code: Option<String>,
    soup: u64,
}

/// The name to suggest for the CSV file of the census of `search`, such as `census-B3S23-C1`.
fn file_stem(search: &Search) -> String {
    /// A rule's notation can be as long as its table.
    const LONGEST_RULE: usize = 40;
    let rule: String = search.rule.to_string().chars().filter(char::is_ascii_alphanumeric).take(LONGEST_RULE).collect();
    format!("census-{rule}-{}", search.symmetry)
}

pub(super) struct CensusList {
    /// Whether the list shows the notable finds, and not the count of every kind of object.
    shows_finds: bool,
    kind: Option<ObjectKind>,
    period: String,
    speed: String,
    order: Order,
    chosen: Option<Chosen>,
    thumbnails: Thumbnails,
}

impl CensusList {
    pub(super) fn new(context: &Context) -> Self {
        Self {
            shows_finds: false,
            kind: None,
            period: String::new(),
            speed: String::new(),
            order: Order::default(),
            chosen: None,
            thumbnails: Thumbnails::new(context, Rules::default()),
        }
    }

    /// The filter that the controls describe, or what is wrong with one of the fields.
    fn filter(&self) -> Result<Filter, String> {
        let mut filter = Filter { kind: self.kind, ..Filter::default() };
        if !self.period.trim().is_empty() {
            let number = self.period.trim().trim_start_matches(['p', 'P']).parse();
            filter.period = Some(number.map_err(|_| "expected a period such as 4")?);
        }
        if !self.speed.trim().is_empty() {
            filter.speed = Some(self.speed.parse()?);
        }
        Ok(filter)
    }

    /// The rows of `listing` that the controls ask for. While a field has a mistake, only the kind is heeded.
    fn choose(&mut self, listing: &Arc<Listing>) -> &mut Chosen {
        let filter = self.filter().unwrap_or(Filter { kind: self.kind, ..Filter::default() });
        let order = self.order;
        self.chosen.take_if(|it| !Arc::ptr_eq(&it.listing, listing) || it.filter != filter || it.order != order);
        self.chosen.get_or_insert_with(|| {
            let mut rows: Vec<Row> = listing.rows.iter().filter(|row| filter.accepts(row)).cloned().collect();
            order.sort(&mut rows);
            Chosen { listing: Arc::clone(listing), filter, order, rows, pictures: FxHashMap::default() }
        })
    }

    /// Shows the buttons that copy and export the objects of `listing` that the filter lets through.
    pub(super) fn export_buttons(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, listing: &Arc<Listing>) {
        if ui.button("Copy census").on_hover_text("The objects that are listed, as JSON").clicked() {
            ui.ctx().copy_text(listing.sum.json_of(&self.choose(listing).rows).to_string());
        }
        if ui.button("CSV…").on_hover_text("Export the objects that are listed").clicked() {
            let mut bytes = Vec::new();
            scope.request(match search::write_csv(&listing.sum, &self.choose(listing).rows, true, &mut bytes) {
                Ok(()) => {
                    Request::Choose(FilePurpose::Census { stem: file_stem(&listing.sum.search), bytes: bytes.into() })
                }
                Err(error) => Request::Error(numbers::sentence(error)),
            });
        }
    }

    /// Shows the controls that filter and sort the census.
    fn controls(&mut self, ui: &mut Ui) {
        let kinds = [
            (None, "All"),
            (Some(ObjectKind::StillLife), "Still"),
            (Some(ObjectKind::Oscillator), "Oscillators"),
            (Some(ObjectKind::Spaceship), "Ships"),
            (Some(ObjectKind::Growing), "Growing"),
        ];
        self.kind = look::segments(ui, Some(self.kind), &kinds).unwrap_or(self.kind);
        ui.horizontal(|ui| {
            ui.add(look::field(&mut self.period, "Period").desired_width(56.0));
            ui.add(look::field(&mut self.speed, "Speed").desired_width(58.0));
            look::row(ui, "By", |ui| {
                let name = |order: Order| numbers::capitalised(order.name().into());
                ComboBox::from_id_salt("order").selected_text(name(self.order)).show_ui(ui, |ui| {
                    for order in Order::ALL {
                        ui.selectable_value(&mut self.order, order, name(order));
                    }
                });
            });
        });
        if let Err(mistake) = self.filter() {
            look::complaint(ui, numbers::sentence(mistake));
        }
    }

    /// Shows either the objects of `listing` or its notable finds.
    pub(super) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, listing: &Arc<Listing>) {
        let census = format!("Census ({})", numbers::grouped(&self.choose(listing).rows.len().into()));
        let choices = [(false, &*census), (true, "Finds")];
        self.shows_finds = look::segments(ui, Some(self.shows_finds), &choices).unwrap_or(self.shows_finds);
        if !self.shows_finds {
            self.controls(ui);
            if self.choose(listing).rows.iter().any(|row| row.is_escaping) {
                look::note(ui, "In brackets: soups that were seen to send this ship out, but are not counted.");
            }
        }
        let Some(Chosen { rows, pictures, .. }) = &mut self.chosen else { return };
        let count = if self.shows_finds { listing.finds.len() } else { rows.len() };
        let sum = &listing.sum;
        ui.spacing_mut().item_spacing.y = 0.0;
        look::list(ui.available_height()).id_salt(self.shows_finds).show_rows(
            ui,
            Thumbnails::LINE,
            count,
            |ui, shown| {
                for at in shown {
                    let line = if self.shows_finds { listing.finds[at].clone() } else { Line::of(&rows[at]) };
                    let picture =
                        pictures.entry(Pictured { code: line.code.clone(), soup: line.soup }).or_insert_with(|| {
                            let object = line.code.as_ref().and_then(|code| search::object(code, &sum.search.rule));
                            PatternLocation::of_pattern(&object.unwrap_or_else(|| sum.soup(line.soup)))
                        });
                    show_line(scope, ui, &mut self.thumbnails, sum, &line, picture);
                }
            },
        );
    }
}

/// Shows one `line` of the census `sum`, and acts on a click. A line with no object of its own opens its soup.
fn show_line(
    scope: &mut Scope<'_>,
    ui: &mut Ui,
    thumbnails: &mut Thumbnails,
    sum: &Merged,
    line: &Line,
    picture: &PatternLocation,
) {
    let open_soup = format!("Open soup {}", sum.soup_text(line.soup));
    let code = line.code.as_deref().filter(|code| code.starts_with('x'));
    let whole = vec2(ui.available_width() - SCROLL_BAR, Thumbnails::LINE);
    ui.allocate_ui_with_layout(whole, Layout::right_to_left(Align::Center), |ui| {
        let wants_soup = ui.small_button("Soup").on_hover_text(&open_soup).clicked();
        let theme = scope.settings.theme;
        let show = |ui: &mut Ui| thumbnails.line(ui, picture, [&line.what, &line.beside], false, theme);
        let response = ui.with_layout(Layout::top_down(Align::Min), show).inner;
        let tip = code.map_or_else(|| open_soup.clone(), |code| format!("{code:.200}\nTake it in hand"));
        let is_clicked = response.on_hover_text(format!("{}\n{tip}", line.what)).clicked();
        let object = code.filter(|_| is_clicked).and_then(|code| search::object(code, &sum.search.rule));
        if let Some(object) = object {
            scope.request(Command::ReadClip(object.into()));
        } else if is_clicked || wants_soup {
            scope.open(sum.soup(line.soup).into());
        }
    });
}
