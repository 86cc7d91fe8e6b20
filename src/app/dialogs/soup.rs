//! The dialog that opens one of a search's soups: by its text, or from the finds in a folder of results.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use egui::{Button, ScrollArea, Ui, vec2};

use super::{Purpose, buttons, main_field, title};

use crate::app::panels::rule_name;
use crate::app::{Request, Scope, background, look, numbers};
use crate::model::Rule;
use crate::search::{self, Merged};

#[derive(Default)]
pub(in crate::app) struct SoupForm {
    text: String,
    reading: Option<Receiver<Result<Finds, String>>>,
    results: Option<Finds>,
}

/// The rule of a search, and each of its finds with the text of its soup.
type Finds = (Rule, Vec<(String, String)>);

fn finds(Merged { search, census, .. }: Merged) -> Finds {
    let row = |(find, soup): (search::Find<'_>, _)| {
        (numbers::capitalised(find.describe(&search.rule)), search.soup_text(soup))
    };
    (search.rule, census.finds().into_iter().map(row).collect())
}

impl SoupForm {
    /// Lists the finds of the search whose results are in `folder`.
    pub fn of_results(folder: PathBuf, context: &egui::Context) -> Self {
        let read = move || search::merge(&[folder]).map(finds).map_err(|error| error.to_string());
        Self { reading: Some(background::start(context, read)), ..Self::default() }
    }
}

pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, form: &mut SoupForm) -> bool {
    if let Some(results) = form.reading.as_ref().and_then(|reading| reading.try_recv().ok()) {
        (form.reading, form.results) = (None, results.map_err(|error| scope.request(Request::Error(error))).ok());
    }
    title(ui, "Open a search's soup");
    let rule = form.results.as_ref().map_or(scope.status.setting.rule.base().unwrap_or_default(), |(rule, _)| *rule);
    let mut entered = main_field(ui, &mut form.text, "The seed followed by the soup's number");
    look::note(ui, format!("As glidefield search reports it. The soup opens under {}.", rule_name(&rule.into())));
    if form.reading.is_some() {
        ui.weak("Reading the results…");
    }
    if let Some((_, finds)) = &form.results {
        ScrollArea::vertical().max_height(260.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (find, soup) in finds {
                let row = Button::selectable(false, find).shortcut_text(soup).truncate();
                if ui.add(row.min_size(vec2(ui.available_width(), 25.0))).clicked() {
                    (form.text, entered) = (soup.clone(), true);
                }
            }
            if finds.is_empty() {
                ui.weak("This search has found nothing rare.");
            }
        });
    }
    match buttons(ui, &["Open", "Cancel", "List a search's finds…"], entered) {
        Some(0) if !form.text.trim().is_empty() => {
            scope.open(search::soup(form.text.trim(), rule).into());
        }
        Some(1) => {}
        Some(2) => scope.request(Request::Choose(Purpose::Results)),
        _ => return false,
    }
    true
}
