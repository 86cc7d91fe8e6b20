//! The dialog that opens one of a search's soups: by its text, or from the finds in a folder of results.

use std::path::PathBuf;

use egui::{Button, ScrollArea, Ui, vec2};

use super::{Dialog, Purpose, buttons, main_field, title};
use crate::analysis::common_name;
use crate::app::panels::rule_name;
use crate::app::{App, look};
use crate::document::Source;
use crate::model::Rule;
use crate::search::{self, Find, Merged};
use crate::tasks::Start;

#[derive(Default)]
pub(in crate::app) struct SoupForm {
    text: String,
    /// The folder of results that is being read.
    reading: Option<PathBuf>,
    /// The rule of the results that were read, and each of their finds with the text of its soup.
    results: Option<(Rule, Vec<(String, String)>)>,
}

fn describe(find: Find<'_>, rule: &Rule) -> String {
    match find {
        Find::Rare { apgcode, count } => format!("{}, {count} seen", common_name(apgcode, rule).unwrap_or(apgcode)),
        Find::LongLived { lifespan } => format!("Lives for {lifespan} generations"),
        Find::Explosive => "Explodes".into(),
        Find::Unsettled => "Does not settle".into(),
    }
}

fn finds(Merged { search, census, .. }: Merged) -> (Rule, Vec<(String, String)>) {
    let row = |(find, soup)| (describe(find, &search.rule), search.soup_text(soup));
    (search.rule, census.finds().into_iter().map(row).collect())
}

impl App {
    /// Lists the finds of the search whose results are in `folder`.
    pub(super) fn read_results(&mut self, folder: PathBuf) {
        self.dialog = Some(Dialog::Soup(SoupForm { reading: Some(folder.clone()), ..SoupForm::default() }));
        let read = || (search::merge(std::slice::from_ref(&folder)).map(finds), folder);
        self.in_background(read, |app, (results, folder)| {
            if let Some(Dialog::Soup(form)) = &mut app.dialog
                && form.reading.take_if(|wanted| *wanted == folder).is_some()
            {
                form.results = results.map_err(|error| app.toasts.error(error)).ok();
            }
        });
    }

    pub(super) fn soup(&mut self, ui: &mut Ui, form: &mut SoupForm) -> bool {
        title(ui, "Open a search's soup");
        let rule = form.results.as_ref().map_or(self.status.setting.rule, |(rule, _)| *rule);
        let mut entered = main_field(ui, &mut form.text, "The seed followed by the soup's number");
        look::note(ui, format!("As glidefield search reports it. The soup opens under {}.", rule_name(&rule)));
        if form.reading.is_some() {
            ui.weak("Reading the results…");
        }
        if let Some((_, finds)) = &form.results {
            ScrollArea::vertical().max_height(260.0).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for (find, soup) in finds {
                    if ui
                        .add(
                            Button::selectable(false, find)
                                .shortcut_text(soup)
                                .truncate()
                                .min_size(vec2(ui.available_width(), 25.0)),
                        )
                        .clicked()
                    {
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
                self.open(Source::Made(Box::new(Start {
                    pattern: search::soup(form.text.trim(), rule),
                    ..Start::default()
                })));
            }
            Some(1) => {}
            Some(2) => self.choose(Purpose::Results),
            _ => return false,
        }
        true
    }
}
