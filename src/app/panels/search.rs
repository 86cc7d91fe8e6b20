//! A soup search beside the board: its controls, and its census as it grows. A click on a line opens that soup.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use egui::{Align, ComboBox, Context, Layout, Ui};

use super::rule_name;
use crate::analysis::name_of;
use crate::app::icons::Icon;
use crate::app::thumbnails::{Origin, Thumbnails};
use crate::app::{Action, Request, Scope, look, numbers};
use crate::engine::{Cancel, Options};
use crate::format::Rules;
use crate::notices::Notices;
use crate::search::{Find, Merged, Results, Search, Searcher, Shard, Symmetry};

const SEED_HINT: &str = "Any text";

/// A line of the census, or a find.
struct Line {
    what: String,
    beside: String,
    picture: Origin,
    soup: u64,
}

/// The search so far, with its lines.
struct Progress {
    results: Results,
    /// Of the census, and of the finds.
    lines: [Vec<Line>; 2],
    /// Soups a second, since it was last started.
    rate: f64,
}

/// A notice or an error, as the kind of request and its text.
type News = (fn(String) -> Request, String);

/// The thread of a search.
struct Running {
    thread: Option<JoinHandle<()>>,
    cancel: Cancel,
    news: Receiver<News>,
    /// Only the latest is kept, as the panel may be out of sight for long.
    progress: Arc<Mutex<Option<Progress>>>,
}

impl Drop for Running {
    /// A process that ends while a card works for it may crash in the driver.
    fn drop(&mut self) {
        self.cancel.cancel();
        drop(self.thread.take().map(JoinHandle::join));
    }
}

pub(in crate::app) struct SearchPanel {
    pub is_shown: bool,
    seed: String,
    symmetry: Symmetry,
    running: Option<Running>,
    progress: Option<Progress>,
    shows_finds: bool,
    thumbnails: Thumbnails,
}

impl Progress {
    fn of(results: Results, rate: f64) -> Self {
        let Results { search, census, .. } = &results;
        let line = |find: Find<'_>, soup: u64| {
            let picture = Origin::of_find(find, || Origin::of_pattern(&search.soup(soup)));
            let (what, beside) = match find {
                Find::Rare { apgcode, count } => {
                    (name_of(apgcode, &search.rule).unwrap_or(apgcode).into(), numbers::grouped(&count.into()))
                }
                _ => (numbers::capitalised(find.describe(&search.rule)), String::new()),
            };
            Line { what, beside, picture, soup }
        };
        let objects = census
            .ranked()
            .into_iter()
            .map(|(apgcode, seen)| line(Find::Rare { apgcode, count: seen.count }, seen.soup));
        let lines = [objects.collect(), census.finds().into_iter().map(|(find, soup)| line(find, soup)).collect()];
        Self { results, lines, rate }
    }
}

impl Running {
    fn start(mut results: Results, options: &Options, context: &Context) -> Self {
        let ((sender, news), cancel, waker) = (mpsc::channel(), Cancel::default(), context.clone());
        let tell = move |news: News| {
            // Nobody listens once the window is closing.
            drop(sender.send(news));
            waker.request_repaint();
        };
        let (notify, cancelled, waker) = (tell.clone(), cancel.clone(), context.clone());
        let notices = Notices::to(move |text| notify((Request::Notice, numbers::sentence(text))));
        // One core is left for the window.
        let threads = options.threads.or(Some(crate::machine::threads(None) - 1));
        let options = Options { notices, threads, interactive: true, ..options.clone() };
        let progress = Arc::new(Mutex::new(None));
        let latest = Arc::clone(&progress);
        let search = move || {
            let (began, before) = (Instant::now(), results.census.soups);
            let outcome = Searcher::new(&results.search, &options).and_then(|mut searcher| {
                while !cancelled.is_cancelled() {
                    searcher.round(&mut results, &cancelled)?;
                    let rate = (results.census.soups - before) as f64 / began.elapsed().as_secs_f64();
                    let progress = Progress::of(results.clone(), rate);
                    *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
                    waker.request_repaint();
                }
                Ok(())
            });
            outcome.unwrap_or_else(|error| tell((Request::Error, numbers::sentence(error))));
            drop((tell, options));
            waker.request_repaint();
        };
        Self { thread: Some(std::thread::spawn(search)), cancel, news, progress }
    }
}

/// A menu of the symmetries.
pub(in crate::app) fn choose_symmetry(ui: &mut Ui, symmetry: &mut Symmetry) {
    look::row(ui, "Symmetry", |ui| {
        ComboBox::from_id_salt("symmetry").selected_text(symmetry.to_string()).show_ui(ui, |ui| {
            Symmetry::plain().for_each(|each| drop(ui.selectable_value(symmetry, each, each.to_string())));
        });
    });
}

impl SearchPanel {
    pub fn new(context: &Context) -> Self {
        let (seed, thumbnails) =
            (format!("{:06x}_", fastrand::u32(..1 << 24)), Thumbnails::new(context, Rules::default()));
        let (is_shown, symmetry, running, progress, shows_finds) = Default::default();
        Self { is_shown, seed, symmetry, running, progress, shows_finds, thumbnails }
    }

    /// Shows the panel, or hides it. That stops the search, and keeps its census.
    pub fn toggle(&mut self) {
        self.is_shown ^= true;
        self.running.iter().for_each(|running| running.cancel.cancel());
    }

    fn hear(&mut self, scope: &mut Scope<'_>) {
        while let Some(running) = &mut self.running {
            let news = running.news.try_recv();
            let latest = running.progress.lock().unwrap_or_else(PoisonError::into_inner).take();
            self.progress = latest.or(self.progress.take());
            match news {
                Ok((kind, text)) => scope.request(kind(text)),
                Err(mpsc::TryRecvError::Disconnected) => {
                    if running.thread.take().is_some_and(|thread| thread.join().is_err()) {
                        scope.request(Request::Error("The search crashed. Its census so far is kept.".into()));
                    }
                    self.running = None;
                }
                Err(mpsc::TryRecvError::Empty) => break,
            }
        }
    }

    pub fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, options: &Options) {
        self.hear(scope);
        ui.horizontal(|ui| {
            ui.heading("Soup search");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                Icon::CLOSE.button(ui, "Close the search", false).clicked().then(|| scope.request(Action::Search));
            });
        });
        ui.add_enabled_ui(self.running.is_none(), |ui| {
            look::row(ui, "Seed", |ui| ui.add(look::field(&mut self.seed, SEED_HINT)));
            choose_symmetry(ui, &mut self.symmetry);
        });
        ui.horizontal(|ui| self.buttons(scope, ui, options));
        let Some(Progress { results: Results { search, census, .. }, lines, rate }) = &self.progress else {
            return drop(look::note(ui, "Runs random soups under the board's rule, and counts what they leave."));
        };
        let count = |count: u64| numbers::grouped(&count.into());
        ui.label(format!("{} {} soups under {}", count(census.soups), search.symmetry, rule_name(&search.rule.into())));
        let pace = if self.running.is_some() { format!("{} a second", numbers::rate(*rate)) } else { "Stopped".into() };
        look::note(
            ui,
            format!("{pace}; {} explosive, {} unsettled", count(census.explosive.count), count(census.unsettled.count)),
        );
        let choices = [(false, &*format!("Census ({})", count(lines[0].len() as u64))), (true, "Finds")];
        self.shows_finds = look::segments(ui, Some(self.shows_finds), &choices).unwrap_or(self.shows_finds);
        let lines = &lines[usize::from(self.shows_finds)];
        ui.spacing_mut().item_spacing.y = 0.0;
        look::list(ui.available_height()).id_salt(self.shows_finds).show_rows(
            ui,
            Thumbnails::LINE,
            lines.len(),
            |ui, shown| {
                for Line { what, beside, picture, soup } in &lines[shown] {
                    let response = self.thumbnails.line(ui, picture, [what, beside], false, scope.settings.theme);
                    if response.on_hover_text(format!("{what}\nOpen soup {}", search.soup_text(*soup))).clicked() {
                        scope.open(search.soup(*soup).into());
                    }
                }
            },
        );
    }

    fn buttons(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, options: &Options) {
        let rule = &scope.status.setting.rule;
        let rule = rule.two_states().or(rule.base().filter(|_| rule.has_marks()));
        let search =
            rule.map(|rule| Search { rule, seed: self.seed.clone(), symmetry: self.symmetry, soups: u64::MAX });
        let earlier = self.progress.as_ref().map(|progress| &progress.results);
        let resumed = earlier.filter(|results| Some(&results.search) == search.as_ref());
        if let Some(Running { cancel, .. }) = &self.running {
            ui.add_enabled(!cancel.is_cancelled(), look::primary(ui, "Stop searching"))
                .clicked()
                .then(|| cancel.cancel());
        } else {
            let button = look::primary(ui, if resumed.is_some() { "Resume" } else { "Start" });
            let response = ui.add_enabled(search.is_some(), button);
            if let Some(search) = search.filter(|_| response.clicked()) {
                let results = resumed.cloned().unwrap_or_else(|| Results::new(search, Shard::WHOLE));
                self.running = Some(Running::start(results, options, scope.context));
            }
            response.on_disabled_hover_text("A search needs a rule of two states and 3 × 3 cells");
        }
        if let Some(results) = earlier.filter(|_| ui.button("Copy census").on_hover_text("As JSON").clicked()) {
            ui.ctx().copy_text(Merged::from(results.clone()).json().to_string());
        }
    }
}
