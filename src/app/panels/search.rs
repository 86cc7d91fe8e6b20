//! A soup search beside the board: its controls, and the thread that runs it. `census.rs` shows what it finds.
//!
//! Each census is saved as it grows, as the command line's is, and those of earlier runs are offered again.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use egui::{Align, ComboBox, Context, Layout, Ui};
use glidefield_engine::{Cancel, Options};
use glidefield_process::notices::Notices;
use glidefield_search::{
    self as search, Census, Lister, Merged, Results, ResultsFolder, Search, SearchError, Searcher, Shard, Symmetry,
};

use super::census::{CensusList, Listing};
use crate::action::Action;
use crate::icons::Icon;
use crate::rule_name::rule_name;
use crate::scope::{Request, Scope};
use crate::{background, look, numbers};

const SEED_HINT: &str = "Any text";
/// How long a new search looks for ships before it begins to count. Under a rule whose soups grow, the first of them
/// may take many seconds to be counted, and these ships are shown until then.
const FIRST_LOOK: Duration = Duration::from_millis(200);

/// The results so far of a search of random starting patterns, with the rows that the panel shows for them.
struct SearchProgress {
    results: Results,
    listing: Arc<Listing>,
    /// The soups (random starting patterns) searched each second, on average since the search was last started.
    rate: f64,
}

/// A message from the thread that searches random starting patterns to the search panel.
enum News {
    Notice(String),
    Error(String),
}

/// The handle on the thread that searches random starting patterns. Dropping the handle stops the search.
struct Running {
    thread: Option<JoinHandle<()>>,
    cancel: Cancel,
    news: Receiver<News>,
    /// The newest results of the search of random patterns, until the panel takes them. New results replace older
    /// results and do not queue, because the panel may be out of sight for long.
    progress: Arc<Mutex<Option<SearchProgress>>>,
}

impl Drop for Running {
    /// Cancels the search and waits for its thread, because a process that ends while a GPU works for it may crash in
    /// the driver.
    fn drop(&mut self) {
        self.cancel.cancel();
        drop(self.thread.take().map(JoinHandle::join));
    }
}

pub(crate) struct SearchPanel {
    pub(crate) is_shown: bool,
    seed: String,
    symmetry: Symmetry,
    running: Option<Running>,
    progress: Option<SearchProgress>,
    /// The folder under which each search saves its results, or `None` if nothing is kept from one run of the program
    /// to the next.
    searches: Option<PathBuf>,
    /// Receives the saved searches from the thread that reads them. `None` once they have come.
    reading: Option<Receiver<Vec<Result<Results, SearchError>>>>,
    /// The other searches that can be resumed, apart from the one on show, the latest first.
    earlier: Vec<Results>,
    /// The sum of the search on show and the earlier ones of its rule and symmetry, while that is shown in its place.
    sum: Option<Arc<Listing>>,
    list: CensusList,
}

impl SearchProgress {
    /// Makes the panel's rows from a search's `results`. `rate` is in soups a second.
    fn of(results: Results, rate: f64, lister: &mut Lister) -> Self {
        Self { listing: Listing::new(results.clone().into(), lister).into(), results, rate }
    }
}

/// Continues the soup search in `results` until it is cancelled or fails. If there is a `searches` folder, the search
/// resumes from what is saved under it, and is saved there as it goes and at the end. `show` is given the results so
/// far after each batch of soups (random starting patterns).
fn run(
    mut results: Results,
    searches: Option<&Path>,
    options: &Options,
    cancel: &Cancel,
    show: impl Fn(SearchProgress),
) -> Result<(), SearchError> {
    results.search.check()?;
    let path = searches.map(|searches| results.search.folder_in(searches));
    let mut folder = path.map(|path| ResultsFolder::resume(&path, &mut results)).transpose()?;
    let mut searcher = Searcher::new(&results.search, options)?;
    let mut lister = Lister::new(&results.search.rule);
    if results.census.soups == 0 {
        let listing = Listing::of_first_look(results.clone().into(), results.search.scout(FIRST_LOOK, cancel));
        show(SearchProgress { results: results.clone(), listing: listing.into(), rate: 0.0 });
    }
    let began = Instant::now();
    let before = results.census.soups;
    let mut outcome = Ok(());
    while outcome.is_ok() && !cancel.is_cancelled() {
        // `round` runs one batch of random starting patterns.
        outcome = searcher.round(&mut results, cancel);
        let rate = (results.census.soups - before) as f64 / began.elapsed().as_secs_f64();
        if results.census.soups > 0 {
            show(SearchProgress::of(results.clone(), rate, &mut lister));
        }
        if let Some(folder) = &mut folder {
            folder.save_if_due(&results)?;
        }
    }
    if let Some(folder) = &mut folder {
        folder.save(&results)?;
    }
    outcome
}

/// Describes a search in one line: how many soups (random starting patterns) it has run, their symmetry, and the rule.
fn summary(search: &Search, census: &Census) -> String {
    let soups = numbers::grouped(&census.soups.into());
    format!("{soups} {} soups under {}", search.symmetry, rule_name(&search.rule))
}

impl Running {
    /// Starts a thread that continues the soup search in `results`, and saves it under the folder `searches` if there
    /// is one. The thread wakes the window whenever it has results or messages. A soup search runs random starting
    /// patterns, and counts the objects that they leave.
    fn start(results: Results, searches: Option<PathBuf>, options: &Options, context: &Context) -> Self {
        let (sender, news) = mpsc::channel();
        let cancel = Cancel::default();
        let waker = context.clone();
        let tell = move |news: News| {
            // Ignore a failure to send, which means that the window is closing and has dropped the receiver.
            drop(sender.send(news));
            waker.request_repaint();
        };
        let notify = tell.clone();
        let cancelled = cancel.clone();
        let waker = context.clone();
        let notices = Notices::to(move |text| notify(News::Notice(numbers::sentence(text))));
        // Unless the user has set the number of threads, one core is left free for the window.
        let threads = options.threads.or(Some(glidefield_process::machine::threads(None) - 1));
        let options = Options { notices, threads, interactive: true, ..options.clone() };
        let progress = Arc::new(Mutex::new(None));
        let latest = Arc::clone(&progress);
        let search = move || {
            let outcome = run(results, searches.as_deref(), &options, &cancelled, |progress| {
                *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
                waker.request_repaint();
            });
            if let Err(error) = outcome {
                tell(News::Error(numbers::sentence(error)));
            }
            // `tell` and `options` hold the channel's senders. Dropping them closes the channel, by which the panel
            // learns that the search has ended.
            drop(tell);
            drop(options);
            waker.request_repaint();
        };
        Self { thread: Some(std::thread::spawn(search)), cancel, news, progress }
    }
}

/// Shows a drop-down list that sets the `symmetry` of a search's random starting patterns.
pub(crate) fn choose_symmetry(ui: &mut Ui, symmetry: &mut Symmetry) {
    look::row(ui, "Symmetry", |ui| {
        ComboBox::from_id_salt("symmetry").selected_text(symmetry.to_string()).show_ui(ui, |ui| {
            for each in Symmetry::plain() {
                ui.selectable_value(symmetry, each, each.to_string());
            }
        });
    });
}

impl SearchPanel {
    /// Makes a hidden search panel with a random seed, and starts to read the searches that are saved under the folder
    /// `searches`.
    pub(crate) fn new(context: &Context, searches: Option<PathBuf>) -> Self {
        Self {
            is_shown: false,
            seed: format!("{:06x}_", fastrand::u32(..1 << 24)),
            symmetry: Symmetry::default(),
            running: None,
            progress: None,
            reading: searches.clone().map(|searches| background::start(context, move || search::kept_in(&searches))),
            searches,
            earlier: Vec::new(),
            sum: None,
            list: CensusList::new(context),
        }
    }

    /// Makes `results` the search on show (`self.progress`), and copies its seed and symmetry to the fields. The search
    /// that was on show moves to the list of earlier searches, if it has run any soups (random starting patterns).
    fn take_up(&mut self, results: Results) {
        if let Some(SearchProgress { results: shown, .. }) =
            self.progress.take().filter(|it| it.results.census.soups > 0)
        {
            self.earlier.insert(0, shown);
        }
        self.earlier.retain(|other| other.search != results.search);
        self.seed = results.search.seed.clone();
        self.symmetry = results.search.symmetry;
        self.sum = None;
        let mut lister = Lister::new(&results.search.rule);
        self.progress = Some(SearchProgress::of(results, 0.0, &mut lister));
    }

    /// Adds the saved searches of earlier runs to the list of earlier searches, once another thread has read them. The
    /// latest is put on show (in `self.progress`) if no search is. Searches that have run no soups (random starting
    /// patterns) are left out.
    fn receive_earlier(&mut self, scope: &mut Scope<'_>) {
        let Some(kept) = self.reading.as_ref().and_then(|reading| reading.try_recv().ok()) else { return };
        self.reading = None;
        let shown = self.progress.as_ref().map(|progress| &progress.results.search);
        for results in kept {
            match results {
                Ok(results) if results.census.soups == 0 || Some(&results.search) == shown => {}
                Ok(results) => self.earlier.push(results),
                Err(error) => scope.request(Request::Error(error.to_string())),
            }
        }
        if self.progress.is_none() && !self.earlier.is_empty() {
            let latest = self.earlier.remove(0);
            self.take_up(latest);
        }
    }

    /// Shows the drop-down list of earlier searches, and puts on show the one that the user picks.
    fn choose_earlier(&mut self, ui: &mut Ui) {
        let mut chosen = None;
        look::row(ui, "Earlier", |ui| {
            ComboBox::from_id_salt("earlier").selected_text("Choose a search").show_ui(ui, |ui| {
                for results in &self.earlier {
                    let text = format!("{}, seed {}", summary(&results.search, &results.census), results.search.seed);
                    if ui.selectable_label(false, text).clicked() {
                        chosen = Some(results.clone());
                    }
                }
            });
        });
        if let Some(results) = chosen {
            self.take_up(results);
        }
    }

    /// Shows the search panel if it is hidden, and hides it otherwise. Any running search is stopped, and its results
    /// are kept.
    pub(crate) fn toggle(&mut self) {
        self.is_shown ^= true;
        if let Some(running) = &self.running {
            running.cancel.cancel();
        }
    }

    /// Takes the latest results and messages from the search's thread, and notices when that thread has ended or
    /// crashed.
    fn receive_news(&mut self, scope: &mut Scope<'_>) {
        while let Some(running) = &mut self.running {
            let news = running.news.try_recv();
            let latest = running.progress.lock().unwrap_or_else(PoisonError::into_inner).take();
            self.progress = latest.or(self.progress.take());
            match news {
                Ok(News::Notice(text)) => scope.request(Request::Notice(text)),
                Ok(News::Error(text)) => scope.request(Request::Error(text)),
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

    /// Shows the soup search's panel: the seed and symmetry, the buttons, and the results so far. `options` configure
    /// the engine of any search that is started.
    pub(crate) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, options: &Options) {
        self.receive_news(scope);
        self.receive_earlier(scope);
        ui.horizontal(|ui| {
            ui.heading("Soup search");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if Icon::CLOSE.button(ui, "Close the search", false).clicked() {
                    scope.request(Action::Search);
                }
            });
        });
        ui.add_enabled_ui(self.running.is_none(), |ui| {
            look::row(ui, "Seed", |ui| ui.add(look::field(&mut self.seed, SEED_HINT)));
            choose_symmetry(ui, &mut self.symmetry);
            if !self.earlier.is_empty() {
                self.choose_earlier(ui);
                self.merge_switch(scope, ui);
            }
        });
        ui.horizontal_wrapped(|ui| self.buttons(scope, ui, options));
        self.show_census(scope, ui);
    }

    /// Shows how far the search has got, and what it has found.
    fn show_census(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let Some(SearchProgress { listing, rate, .. }) = &self.progress else {
            look::note(ui, "Runs random soups under the board's rule, and counts what they leave.");
            return;
        };
        let listing = self.sum.as_ref().unwrap_or(listing);
        let Merged { search, census, .. } = &listing.sum;
        let count = |count: u64| numbers::grouped(&count.into());
        let heading = ui.label(summary(search, census));
        if let Some(searches) = &self.searches {
            heading.on_hover_ui(|ui| {
                ui.label(format!("Kept in {}", search.folder_in(searches).display()));
            });
        }
        let pace = if self.running.is_some() {
            format!("{} a second", numbers::rate(*rate))
        } else if self.sum.is_some() {
            format!("{} searches", listing.sum.seeds().count())
        } else {
            "Stopped".into()
        };
        look::note(
            ui,
            format!("{pace}; {} explosive, {} unsettled", count(census.explosive.count), count(census.unsettled.count)),
        );
        self.list.show(scope, ui, listing);
    }

    /// Shows the switch that adds the earlier searches of the same rule and symmetry to the one on show, if there are
    /// any. Each stays kept apart, and can still be resumed.
    fn merge_switch(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let Some(SearchProgress { results, .. }) = &self.progress else { return };
        let alike = || self.earlier.iter().filter(|other| other.search.adds_up_with(&results.search));
        let mut is_merged = self.sum.is_some();
        if alike().count() == 0 {
            return;
        }
        let switch = ui.checkbox(&mut is_merged, format!("Merge with {} earlier", alike().count()));
        if !switch.on_hover_text("Add the kept searches that have this rule and symmetry").changed() {
            return;
        }
        self.sum = None;
        if is_merged {
            match Merged::of_seeds([results].into_iter().chain(alike()).cloned().map(Merged::from).collect()) {
                Ok(sum) => self.sum = sum.map(|sum| Listing::new(sum, &mut Lister::new(&results.search.rule)).into()),
                Err(error) => scope.request(Request::Error(numbers::sentence(error))),
            }
        }
    }

    /// Shows the buttons that start, stop and resume a search, and that copy and export its results. Start continues an
    /// earlier search if that has the same rule, seed and symmetry.
    fn buttons(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, options: &Options) {
        let rule = search::rule_for_search(&scope.status.setting.rule);
        // `typed` is the search that the panel's fields describe.
        let typed = Search { rule, seed: self.seed.clone(), symmetry: self.symmetry, soups: Search::ENDLESS };
        // `shown` is the search whose results are on show.
        let shown = self.progress.as_ref().map(|progress| &progress.results);
        let mut chosen = None;
        if let Some(Running { cancel, .. }) = &self.running {
            if ui.add_enabled(!cancel.is_cancelled(), look::primary(ui, "Stop searching")).clicked() {
                cancel.cancel();
            }
        } else if shown.is_some_and(|shown| shown.search == typed) {
            if ui.add(look::primary(ui, "Resume")).clicked() {
                chosen = shown.cloned();
            }
        } else {
            let flaw = typed.check().err().map(numbers::sentence);
            let start = ui.add_enabled(flaw.is_none(), look::primary(ui, "Start"));
            if start.on_disabled_hover_text(flaw.unwrap_or_default()).clicked() {
                let earlier = self.earlier.iter().find(|results| results.search == typed);
                chosen = Some(earlier.cloned().unwrap_or_else(|| Results::new(typed, Shard::WHOLE)));
            }
            if shown.is_some()
                && ui.button("Resume").on_hover_text("The search that is shown, under its own rule").clicked()
            {
                chosen = shown.cloned();
            }
        }
        if let Some(listing) = self.sum.as_ref().or(self.progress.as_ref().map(|progress| &progress.listing)) {
            self.list.export_buttons(scope, ui, listing);
        }
        if let Some(results) = chosen {
            self.take_up(results.clone());
            self.running = Some(Running::start(results, self.searches.clone(), options, scope.context));
        }
    }
}
