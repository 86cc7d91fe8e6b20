//! Opening, choosing and closing tabs, and sharing the memory for undo among them.
//!
//! There is always exactly one tab in use, which is `App::tab`. Going to another swaps it with one of [`OtherTabs`], so
//! that list is in no order. Tabs are shown in the order of their ids.

use std::thread::JoinHandle;

use egui::{Align, Button, Layout, Rect, ScrollArea, Ui};
use glidefield_document::{Command, Document, Recovery};

use super::App;
use super::reopening::file_of;
use crate::action::Action;
use crate::icons::Icon;
use crate::look;
use crate::scope::{Request, Scope};
use crate::tab::Tab;
use crate::tab_id::TabId;

/// All tabs except the active one, in no order.
#[derive(Default)]
pub(super) struct OtherTabs {
    pub tabs: Vec<Tab>,
    /// The tab that is shown side by side with the active tab, if any.
    pub beside: Option<TabId>,
    /// The tab that was active before the present one.
    previous: TabId,
    /// The id of the newest tab.
    opened: TabId,
    /// The threads that drop the documents of closed tabs, so that the window need not wait for them to end.
    closing: Vec<JoinHandle<()>>,
}

impl Drop for OtherTabs {
    /// Waits for the threads that are still shutting down the documents of closed tabs.
    fn drop(&mut self) {
        for thread in self.closing.drain(..) {
            drop(thread.join());
        }
    }
}

/// The text and the tooltip of one tab in the row of tabs.
pub(super) struct TabLabel {
    id: TabId,
    text: String,
    tip: String,
}

/// Divides `budget`, the memory for undo, among tabs that now use the amounts in `used`, and returns each tab's limit.
/// A tab may have all that the others leave unused, and at least an equal part of the budget.
fn shares(budget: u32, used: &[u32]) -> impl Iterator<Item = u32> {
    let all = used.iter().sum::<u32>();
    let even = (budget / used.len() as u32).max(1);
    used.iter().map(move |own| budget.saturating_sub(all - own).max(even))
}

impl App {
    /// All tabs, the active one included, in order from left to right.
    pub(super) fn all_tabs(&self) -> Vec<&Tab> {
        let mut tabs: Vec<&Tab> = self.others.tabs.iter().chain([&self.tab]).collect();
        tabs.sort_by_key(|tab| tab.id);
        tabs
    }

    pub(super) fn each_tab(&mut self) -> impl Iterator<Item = &mut Tab> {
        self.others.tabs.iter_mut().chain([&mut self.tab])
    }

    /// Opens a new tab with an empty plane, and makes it the active tab. The new tab's engine draws on the same memory
    /// allowance as the other tabs' engines.
    pub(super) fn add_tab(&mut self) {
        let mut setup = self.setup.clone();
        // `share` is the memory allowance on which the engines of all tabs draw.
        setup.engine.share = setup.engine.share.map(|share| share.another());
        self.others.opened += 1;
        setup.number = self.free_number();
        let mut tab = Tab::new(self.others.opened, setup);
        tab.canvas.rect = self.tab.canvas.rect;
        tab.canvas.density = self.tab.canvas.density;
        self.others.tabs.push(tab);
        self.activate(self.others.opened);
    }

    /// The least number that no untitled tab has.
    fn free_number(&self) -> usize {
        let tabs = self.all_tabs();
        let mut number = 1;
        while tabs.iter().any(|tab| tab.number == Some(number)) {
            number += 1;
        }
        number
    }

    /// Takes the number from each tab that has got a name, and gives one to each that has lost its name.
    pub(super) fn number_tabs(&mut self) {
        for tab in self.each_tab().filter(|tab| !tab.status.is_untitled()) {
            tab.number = None;
        }
        loop {
            let number = self.free_number();
            let Some(tab) = self.each_tab().find(|tab| tab.number.is_none() && tab.status.is_untitled()) else {
                return;
            };
            tab.number = Some(number);
            tab.document.send(Command::SetNumber(number));
        }
    }

    /// Sends `command`, which opens a board, to a new tab. If the active tab is blank, that tab is used instead.
    pub(super) fn open_in_tab(&mut self, command: Command) {
        if !self.tab.is_blank() {
            self.add_tab();
        }
        self.tab.send(command);
    }

    /// Opens each autosaved board in `work`. It goes in a tab that has its file and no unsaved changes, or else in the
    /// active tab if that holds nothing of the user's, or else in a new tab.
    pub(super) fn restore(&mut self, work: Vec<Recovery>) {
        let mut free = self.all_tabs();
        free.retain(|tab| !tab.document.status().unsaved);
        let mut homes = Vec::new();
        for recovery in &work {
            let has_its_file = |tab: &&Tab| file_of(tab).is_some_and(|file| recovery.file() == Some(&file));
            let is_spare = |tab: &&Tab| {
                let is_unused = tab.shows_demo || tab.is_opening_demo || tab.is_blank();
                tab.id == self.tab.id && tab.still_reopening().is_none() && is_unused
            };
            let home = free.iter().position(has_its_file).or_else(|| free.iter().position(is_spare));
            homes.push(home.map(|at| free.remove(at).id));
        }
        for (recovery, home) in work.into_iter().zip(homes) {
            match home {
                Some(id) => self.activate(id),
                None => self.add_tab(),
            }
            self.tab.send(Command::Recover(recovery));
        }
    }

    /// Makes the tab `id` the active one, and moves any unplaced paste to it. The tab that was active is hidden, unless
    /// the two are side by side. Does nothing if `id` is active already or is not open. Also closes the rule explorer
    /// (`self.wall`), ends any drag of the timeline (`self.scrubbing`), and cancels the action that was waiting for a
    /// save.
    pub(super) fn activate(&mut self, id: TabId) {
        let Some(other) = self.others.tabs.iter_mut().find(|tab| tab.id == id) else { return };
        std::mem::swap(&mut self.tab, other);
        other.canvas.pass_paste(&mut self.tab.canvas);
        match &mut self.others.beside {
            Some(beside) if *beside == id => *beside = other.id,
            _ => other.hide(),
        }
        self.others.previous = other.id;
        self.tab.catch_up();
        self.wall = None;
        self.after_save = None;
        self.scrubbing = None;
        self.keyboard.release();
        self.context.memory_mut(|memory| memory.stop_text_input());
        self.context.request_repaint();
    }

    /// Activates the next tab to the right if `right` is true, and otherwise to the left, wrapping around at the ends.
    pub(super) fn activate_next(&mut self, right: bool) {
        let ids: Vec<TabId> = self.all_tabs().iter().map(|tab| tab.id).collect();
        let own = ids.partition_point(|&id| id < self.tab.id);
        self.activate(ids[(own + if right { 1 } else { ids.len() - 1 }) % ids.len()]);
    }

    /// The inactive tab to show beside the active one, or to switch to when that closes: the tab that is beside it
    /// already, or else the one that was last active, or else the rightmost. `None` if there is only one tab.
    fn partner(&self) -> Option<TabId> {
        let ids = self.others.tabs.iter().map(|tab| tab.id);
        ids.max_by_key(|&id| (Some(id) == self.others.beside, id == self.others.previous, id))
    }

    /// Switches between showing one board and two side by side. If there is only one tab, a second is opened.
    pub(super) fn toggle_side_by_side(&mut self) {
        match self.others.beside.take() {
            Some(id) => {
                if let Some(tab) = self.others.tabs.iter_mut().find(|tab| tab.id == id) {
                    tab.hide();
                }
            }
            None => {
                if self.others.tabs.is_empty() {
                    self.perform(Action::NewTab);
                }
                self.others.beside = self.partner();
            }
        }
    }

    /// Closes the active tab, and discards its unsaved edits and its autosave. If it was the only tab, a new empty tab
    /// replaces it. The closed tab's document is dropped on another thread, so that the window does not wait for it.
    pub(super) fn close_tab(&mut self) {
        let id = self.tab.id;
        self.tab.send(Command::Abandon);
        match self.partner() {
            Some(next) => self.activate(next),
            None => self.perform(Action::NewTab),
        }
        self.others.beside.take_if(|beside| *beside == id);
        let closed: Vec<Document> =
            self.others.tabs.extract_if(.., |tab| tab.id == id).map(|tab| tab.document).collect();
        self.others.closing.retain(|thread| !thread.is_finished());
        self.others.closing.push(std::thread::spawn(|| drop(closed)));
    }

    /// Divides the memory for undo among the tabs by what each uses now, and tells each document whose limit has
    /// changed.
    pub(super) fn share_history(&mut self) {
        let mut tabs: Vec<&mut Tab> = self.others.tabs.iter_mut().chain([&mut self.tab]).collect();
        let used: Vec<u32> = tabs.iter().map(|tab| (tab.status.history_bytes >> 20) as u32).collect();
        for (tab, share) in tabs.iter_mut().zip(shares(self.settings.history_mib, &used)) {
            if std::mem::replace(&mut tab.history_mib, share) != share {
                tab.document.send(Command::SetHistoryBudget(u64::from(share) << 20));
            }
        }
    }

    /// When two boards are side by side, activates the inactive one if the user presses a mouse button on it, or moves
    /// the pointer onto it while positioning a paste. Does nothing while the rule explorer (`self.wall`, a grid of rule
    /// previews) is shown in place of the boards.
    pub(super) fn follow_pointer(&mut self, ui: &Ui) {
        let Some(beside) = self.others.tabs.iter().find(|tab| Some(tab.id) == self.others.beside) else { return };
        let reaches = |event: &egui::Event| match *event {
            egui::Event::PointerButton { pos, pressed: true, .. } => Some(pos),
            egui::Event::PointerMoved(pos) if self.tab.canvas.is_pasting() => Some(pos),
            _ => None,
        };

        let place = ui.input(|input| input.events.iter().find_map(reaches));
        if place.is_some_and(|at| beside.canvas.is_exposed(ui.ctx(), at)) && self.wall.is_none() {
            self.activate(beside.id);
        }
    }

    /// The label of each tab, from left to right: the board's name, cut short, with `*` for unsaved changes and a
    /// triangle while it plays. The tooltip is the file's path, or else the whole name.
    pub(super) fn labels(&self) -> Vec<TabLabel> {
        let label = |tab: &Tab| {
            let status = &tab.status;
            let name = tab.status.name();
            let short: String = name.chars().filter(|letter| !letter.is_control()).take(28).collect();
            let unsaved = if status.unsaved { "*" } else { "" };
            let cut = if short.len() < name.len() { "…" } else { "" };
            let playing = if status.playing { " ▸" } else { "" };
            let tip = status.file.as_ref().map_or(name, |file| file.display().to_string());
            TabLabel { id: tab.id, text: format!("{unsaved}{short}{cut}{playing}"), tip }
        };
        self.all_tabs().into_iter().map(label).collect()
    }
}

/// Splits `whole` for two boards side by side. Returns the active tab's half, which is the left if `own_is_left`, and
/// then the other half.
pub(super) fn halves(whole: Rect, own_is_left: bool) -> [Rect; 2] {
    let middle = whole.center().x.round();
    let left = whole.with_max_x(middle - 2.0);
    let right = whole.with_min_x(middle + 2.0);
    if own_is_left { [left, right] } else { [right, left] }
}

/// Shows the row of tabs, with the buttons for a new tab, the view and side by side. `own` is the active tab, and
/// `beside` is the tab that is shown next to it, if any. A click activates a tab, and a middle click closes it.
pub(super) fn strip(scope: &mut Scope<'_>, ui: &mut Ui, labels: &[TabLabel], own: TabId, beside: Option<TabId>) {
    ui.spacing_mut().item_spacing.x = 2.0;
    // Whether the active tab has changed since the last frame. If so, the row of tabs scrolls once to show the active
    // tab.
    let is_new = ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(ui.scope_id(), own), own)) != own;
    ui.horizontal(|ui| {
        ui.set_min_height(28.0);
        let has_zoom = ui.available_width() > 400.0;
        let buttons = if has_zoom { 226.0 } else { 130.0 };
        ScrollArea::horizontal().max_width(ui.available_width() - buttons).show(ui, |ui| {
            for TabLabel { id, text, tip } in labels {
                let mut button = Button::selectable(*id == own, text).min_size(egui::vec2(70.0, 26.0));
                if Some(*id) == beside {
                    button = button.frame_when_inactive(true).stroke((1.0, look::accent(ui).gamma_multiply(0.5)));
                }
                let response = ui.add(button).accessible_name(format!("Tab {text}")).on_hover_text(tip);
                if response.clicked() || response.middle_clicked() {
                    scope.request(Request::Activate(*id));
                    if response.middle_clicked() {
                        scope.request(Action::CloseTab);
                    }
                }
                if *id == own {
                    scope.icon_button(ui, Icon::CLOSE, Action::CloseTab);
                    if is_new {
                        response.scroll_to_me(Some(Align::Center));
                    }
                }
            }
        });
        scope.icon_button(ui, Icon::PLUS, Action::NewTab);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            scope.icon_button(ui, Icon::SPLIT, Action::SideBySide);
            let follow = ui.add(Button::new("Follow").selected(scope.is_checked(Action::Follow)));
            scope.bind(follow, Action::Follow);
            if has_zoom {
                scope.icon_button(ui, Icon::FIT, Action::Fit);
                scope.icon_button(ui, Icon::ZOOM_IN, Action::ZoomIn);
                scope.icon_button(ui, Icon::ZOOM_OUT, Action::ZoomOut);
            }
        });
    });
}

#[cfg(test)]
mod tests {
    use super::shares;

    #[test]
    fn a_tab_has_what_the_others_leave_and_at_least_its_part() {
        assert_eq!(shares(512, &[400, 0]).collect::<Vec<_>>(), [512, 256]);
        assert_eq!(shares(512, &[400, 200]).collect::<Vec<_>>(), [312, 256]);
        assert_eq!(shares(512, &[300, 300, 300, 0]).collect::<Vec<_>>(), [128; 4]);
    }
}
