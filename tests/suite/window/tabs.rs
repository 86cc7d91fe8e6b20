//! Several boards in one window.

use egui::{Event, Key};
use glidefield::document::{Command, Document, Event as News, Setup, Source};
use glidefield::engine::{EngineKind, MemoryShare, Options};
use glidefield::model::{Cells, Topology};
use glidefield::tasks::{BoardOptions, Random};

use super::{CTRL, GLIDER, Window, cells, cells_of, pattern, pattern_of, shape};
use crate::program::eventually;

tests!([]:
    each_tab_has_its_own_board_and_history,
    a_paste_is_carried_to_the_board_beside,
    cells_of_a_rule_that_only_one_tab_can_find_paste_into_another,
    quitting_asks_about_each_tab_in_turn,
    every_tab_comes_back_after_a_crash,
    boards_share_one_memory_cap,
);

impl Window {
    fn boards(&self) -> Vec<Cells> {
        self.app().documents().into_iter().map(|document| cells_of(&pattern_of(document))).collect()
    }

    /// A glider with a stray cell, and then a new tab with one cell.
    fn with_two_edited_tabs() -> Self {
        let mut window = Self::on(GLIDER);
        window.drag_cells(&[(5, 5)]);
        window.click("New Tab");
        window.drag_cells(&[(7, 7)]);
        window
    }

    fn counts(&self) -> Vec<u64> {
        self.boards().iter().map(Cells::count).collect()
    }
}

fn each_tab_has_its_own_board_and_history() {
    let mut window = Window::with_two_edited_tabs();
    window.press_with(CTRL, Key::D);
    window.press(Key::Space);
    assert_eq!(window.counts(), [6, 1, 0]);
    window.click("Tab *board.rle");
    window.press(Key::Z);
    assert_eq!((window.counts(), window.title.as_str()), (vec![5, 1, 0], "board.rle - glidefield"));
    (0..2).for_each(|_| window.press_with(CTRL, Key::W));
    window.click("Discard");
    window.press_with(CTRL, Key::W);
    assert!(window.shows("Save the changes?") && window.counts() == [1]);
    window.click("Discard");
    assert!(window.counts() == [0] && !window.app().has_quit());
    eventually("the autosave to go", || !super::is_kept(&window.path("autosaves")));
}

fn a_paste_is_carried_to_the_board_beside() {
    let mut window = Window::on(GLIDER);
    window.click("Side by Side");
    let right = window.at(3, 4);
    window.press_with(CTRL, Key::Tab);
    assert!(window.at(1, 1).x < 500.0 && right.x > 500.0);
    window.press(Key::A);
    window.send(Event::Copy);
    window.settle();
    window.paste(&window.clipboard.clone());
    window.drag(&[right]);
    assert_eq!(window.boards(), [cells_of(&pattern(GLIDER)), cells_of(&pattern(GLIDER)).translated(2, 3)]);
}

fn cells_of_a_rule_that_only_one_tab_can_find_paste_into_another() {
    let mut window = Window::empty();
    std::fs::write(window.path("Own.rule"), "@RULE Own\n@TABLE\nn_states:3\nneighborhood:Moore\nsymmetries:none\n")
        .unwrap();
    std::fs::write(window.path("own.rle"), "x = 2, y = 1, rule = Own\nAB!").unwrap();
    window.press_with(CTRL | egui::Modifiers::SHIFT, Key::T);
    window.enter_path(&window.path("own.rle"));
    window.press(Key::A);
    window.send(Event::Copy);
    window.settle();
    window.press_with(CTRL, Key::T);
    window.paste(&window.clipboard.replace('\n', "\r\n"));
    window.press(Key::Enter);
    assert_eq!((window.counts(), shape(&window.cells()).state((cells(&[(1, 0)])).sorted()[0])), (vec![0, 2, 2], 2));
}

fn quitting_asks_about_each_tab_in_turn() {
    let mut window = Window::with_two_edited_tabs();
    window.press_with(CTRL, Key::Q);
    window.click("Discard");
    assert!(window.shows("Untitled has changes"));
    window.click("Cancel");
    window.press_with(CTRL, Key::Q);
    assert!(window.shows("board.rle has changes"));
    window.click("Save");
    assert!(window.shows("Untitled has changes") && !window.app().has_quit());
    window.click("Discard");
    assert!(window.app().has_quit());
    assert_eq!(glidefield::read_path(&window.path("board.rle")).unwrap().pattern.body.count(), 6u8.into());
}

fn every_tab_comes_back_after_a_crash() {
    let window = Window::with_two_edited_tabs();
    let (before, file) = (window.boards(), window.path("board.rle"));
    let mut window = window.restart(Some(file));
    window.click("Restore");
    assert_eq!(window.boards(), before);
    assert!(window.app().documents().iter().all(|document| document.status().unsaved));
}

fn boards_share_one_memory_cap() {
    let share = MemoryShare::default();
    let open = || {
        let engine = Options { memory: Some(120 << 20), share: Some(share.another()), ..Options::on(EngineKind::Simd) };
        let document = Document::new(Setup { engine, ..Setup::default() });
        let (width, height) = (16_384, 16_384);
        let random = Some(Random { width, height, density: 0.5, seed: 0 });
        let soup = BoardOptions { board: Some(Topology::Torus { width, height }), random, ..BoardOptions::default() };
        document.send(Command::Open(Source::Made(Box::new(soup.start(None, &Default::default()).unwrap()))));
        document.settle();
        let failure =
            document.events().into_iter().find_map(|news| if let News::Failed(why) = news { Some(why) } else { None });
        (document, failure.map(|why| why.to_string()))
    };
    let (first, second) = (open(), open());
    assert!(
        first.1.is_none() && second.1.as_ref().is_some_and(|why| why.contains("the other tabs")),
        "{:?}",
        (first.1, second.1)
    );
    drop(first);
    assert_eq!(open().1, None);
}
