//! Building patterns: fine placement, the live future, steps, names and marks.

use egui::{Event, Key, Modifiers};
use glidefield_document::{Activity, Command, Document, Selected, Setup, Speed};
use glidefield_model::{Cells, Paint, Point, Rect};
use glidefield_testing::boards::{cells, cells_of, evolved, shape};
use glidefield_testing::files::pattern;
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window, pattern_of};

const BOTH: Modifiers = CTRL.plus(Modifiers::SHIFT);

impl Window {
    pub(super) fn stamp(&mut self, name: &str) {
        self.press_with(CTRL, Key::P);
        self.send(Event::Text(name.into()));
        self.press_with(Modifiers::SHIFT, Key::Enter);
    }

    /// Presses `key` until the future says what is wanted.
    fn search_with(&mut self, key: Key, is_wanted: impl Fn(&str) -> bool) -> bool {
        (0..12).any(|_| {
            self.press(key);
            is_wanted(&self.outcome())
        })
    }
}

#[test]
fn a_collision_and_an_eater_are_built_by_the_keyboard_alone() {
    let mut window = Window::empty();
    window.go_to_cell(0, 0);
    window.stamp("gosper");
    window.press(Key::Enter);
    window.stamp("eater");
    window.go_to_cell(16, 26);
    assert!(
        window.search_with(Key::ArrowRight, |words| words.starts_with("Survives, and takes")),
        "{}",
        window.outcome()
    );
    window.press(Key::Enter);

    window.press_with(CTRL, Key::T);
    window.go_to_cell(0, 0);
    window.stamp("glider");
    window.press(Key::Enter);
    window.stamp("glider");
    window.press(Key::X);
    let found = (0..8).any(|phase| {
        window.press(Key::Space);
        window.go_to_cell(12 + phase / 4, -6);
        window.search_with(Key::ArrowDown, |words| words == "Leaves a block")
    });
    assert!(found && window.shows("Leaves a block"));
    window.press(Key::Enter);
    window.press(Key::A);
    window.send(Event::Copy);
    window.settle();

    window.press_with(CTRL, Key::Tab);
    window.paste(&window.clipboard.clone());
    window.go_to_cell(-60, 40);
    window.press(Key::Enter);
    window.press(Key::A);
    window.press_with(Modifiers::SHIFT, Key::H);
    window.press(Key::K);
    window.press(Key::I);
    window.enter("Two jobs");
    window.send(Event::Text("A block from two gliders.\nAn eater.".into()));
    window.press(Key::Escape);
    window.press_with(BOTH, Key::S);
    let file = window.path("built.rle");
    window.enter_path(&file);

    let mut window = window.restart(Some(file));
    window.press(Key::Escape);
    window.press_with(BOTH, Key::C);
    assert!(
        window.clipboard.starts_with("#N Two jobs\n#C A block from two gliders.\n#C An eater.\nx = "),
        "{}",
        window.clipboard
    );
    let posted = pattern(&window.clipboard);
    assert_eq!(posted.setting.rule.to_string(), "LifeHistory");
    assert_eq!(cells_of(&posted).state_counts().into_iter().collect::<Vec<_>>(), [(3, 53u8.into())]);
    let [early, late] = [600, 630].map(|generation| evolved(&window.pattern(), generation).restated(|state| state % 2));
    assert_eq!(early, late);
    let left = early.cropped(&Rect::spanning(Point::new(-99, 10), Point::new(-30, 99)));
    assert_eq!(shape(&left), cells_of(&pattern("2o$2o!")));
}

#[test]
fn a_nudged_selection_passes_over_other_cells() {
    let mut window = Window::on("x = 7, y = 2\n2o3b2o$o4b2o!");
    let before = window.cells();
    window.select((0, 0), (1, 1));
    (0..5).for_each(|_| window.press(Key::ArrowRight));
    assert_eq!(window.cells().count(), 4);
    window.press_with(CTRL, Key::ArrowRight);
    assert_eq!(window.cells(), cells(&[(5, 0), (6, 0), (5, 1), (6, 1), (15, 0), (16, 0), (15, 1)]));
    assert_eq!(window.outcome(), "Disturbs nothing in 1000 generations");
    window.press(Key::Z);
    assert_eq!(window.cells(), before);

    window.drag_cells(&[(0, 0), (5, 0)]);
    window.drag_cells(&[(5, 0), (5, 7)]);
    window.press(Key::Z);
    window.press(Key::Delete);
    assert_eq!(window.cells(), cells(&[(5, 0), (6, 0), (5, 1), (6, 1)]));
}

#[test]
fn a_name_that_is_typed_during_a_long_run_is_saved() {
    let (document, folder) = (Document::new(Setup::default()), tempfile::tempdir().unwrap());
    document.send(Command::Open(pattern("x = 0, y = 0, rule = B2/S\n2o$o!").into()));
    document.send(Command::Run(u64::MAX.into()));
    eventually("the run", || document.status().progress.as_ref().is_some_and(|it| it.operation == Activity::Running));
    document.send(Command::Describe { name: Some("late".into()), comments: Vec::new() });
    document.send(Command::Save(Some(folder.path().join("run.mc"))));
    eventually("the save", || folder.path().join("run.mc").exists());
    assert_eq!(glidefield_format::read_path(&folder.path().join("run.mc")).unwrap().pattern.name.unwrap(), "late");
}

#[test]
fn a_paste_is_nudged_advanced_and_rewound() {
    let mut window = Window::empty();
    for (keys, generations) in [(&[(Modifiers::NONE, 6)][..], 6), (&[(Modifiers::NONE, 1), (Modifiers::SHIFT, 4)], -3)]
    {
        window.go_to_cell(1, 1);
        window.paste(GLIDER);
        for &(modifiers, times) in keys {
            (0..times).for_each(|_| window.tap(modifiers, Key::Space));
        }
        window.tap(Modifiers::NONE, Key::ArrowLeft);
        window.tap(Modifiers::ALT, Key::ArrowDown);
        window.press(Key::Enter);
        assert_eq!(window.cells(), evolved(&pattern(GLIDER), (generations + 4) as u32).translated(-2, 0));
        assert_eq!(window.generation(), 0);
        window.press(Key::Z);
    }
    window.paste("b2o$2o$bo!");
    window.outcome();
    window.press_with(Modifiers::SHIFT, Key::Space);
    window.await_text("can be rewound");
    assert!(window.shows("Phase 0"));
}

#[test]
fn a_large_paste_gives_the_view_back() {
    let mut window = Window::on(GLIDER);
    let zoom = window.app().camera().zoom();
    for end in [Key::Escape, Key::Enter] {
        window.paste("x = 0, y = 0\no5000bo!");
        assert!(window.app().camera().zoom() < -2.0);
        window.press(end);
        assert_eq!(window.app().camera().zoom(), zoom);
    }
}

#[test]
fn advancing_never_clips_and_works_outside_too() {
    let mut window = Window::on("x = 6, y = 6\nbo$2bo$3o2$4b2o$4b2o!");
    let (glider, block) = (pattern(GLIDER), cells(&[(4, 4), (5, 4), (4, 5), (5, 5)]));
    window.select((0, 0), (2, 2));
    (0..32).for_each(|_| window.tap(CTRL, Key::Space));
    let mut expected = evolved(&glider, 32);
    expected.paint(&block, Paint::Set);
    assert_eq!(window.cells(), expected);

    let mut window = Window::on("x = 9, y = 3\nbo$2bo$3o3b3o!");
    window.select((6, 1), (8, 3));
    window.press_with(BOTH, Key::Space);
    let mut expected = evolved(&glider, 1);
    expected.paint(&cells(&[(6, 2), (7, 2), (8, 2)]), Paint::Set);
    assert_eq!((window.cells(), window.generation()), (expected, 0));
}

#[test]
fn the_future_is_the_real_one_on_small_and_large_boards() {
    let far = format!("{}!", format!("300${}", "2o62b".repeat(40) + "$" + &"2o62b".repeat(40)).repeat(30));
    for (rule, rest) in [("B3/S23", "!"), ("B3/S23", &far), ("B36/S23:T40,30", "!"), ("345/2/4", "!")] {
        let mut window = Window::on(&format!("#CXRLE Pos=0,0\nx = 0, y = 0, rule = {rule}\nb2o$2o$bo{rest}"));
        window.press(Key::Num4);
        window.go_to_cell(5, 3);
        window.press_with(Modifiers::SHIFT, Key::J);
        window.enter("40");
        window.paste(GLIDER);
        window.outcome();
        let forecast = window.status().forecast.clone().unwrap();
        let (raster, corner) = forecast.ghost.as_ref().expect(&forecast.outcome);
        let cell = |at: usize| corner.wrapped().offset((at % raster.width) as i64, (at / raster.width) as i64);
        let ghost: Cells = (0..raster.shades.len()).filter(|&at| raster.shades[at] > 0).map(cell).collect();
        window.press(Key::Enter);
        window.go_to_generation("40");
        let near = Rect::spanning(Point::new(-99, -99), Point::new(99, 99));
        assert!(raster.shift == 0 && ghost == window.cells().cropped(&near).restated(|_| 1), "{rule}");
        assert!(window.status().forecast.is_none());
    }
}

#[test]
fn a_typed_step_size_and_speed_are_kept_to() {
    let mut window = Window::on(GLIDER);
    window.click("Step size 1");
    window.enter("35,328");
    assert!(window.shows("Step size 35,328"));
    window.click("Step");
    window.press(Key::Tab);
    window.press(Key::B);
    assert_eq!(window.generation(), 35_328);
    window.press_with(Modifiers::SHIFT, Key::P);
    window.enter("20 ms");
    assert!(window.shows("Every 20 ms"));
    window.tap(Modifiers::NONE, Key::Enter);
    eventually("three steps", || {
        window.frame();
        window.status().setting.generation > 100_000u32.into()
    });
    window.press(Key::Enter);
    assert_eq!(window.generation() % 35_328, 0);

    window.command("Ever Faster");
    window.open_file(&window.path("board.rle"));
    assert!(window.status().speed == Speed::default() && window.status().step.is_one());
}

#[test]
fn the_name_and_comments_outlast_a_reset_and_are_undone_as_one() {
    let mut window = Window::on(&format!("#N old\n#C kept\n{GLIDER}"));
    window.go_to_generation("8");
    window.press(Key::I);
    "new".chars().for_each(|letter| window.send(Event::Text(letter.into())));
    window.press(Key::Escape);
    window.press_with(CTRL, Key::R);
    let named = |window: &Window| (window.pattern().name.unwrap(), window.pattern().comments, window.status().unsaved);
    assert_eq!((named(&window), window.generation()), (("new".into(), vec!["kept".into()], true), 0));
    (0..2).for_each(|_| window.press(Key::Z));
    assert_eq!((named(&window), window.generation()), (("old".into(), vec!["kept".into()], false), 8));
}

#[test]
fn a_large_edit_can_be_given_up() {
    let document = Document::new(Setup::default());
    let fill = |side: i64| {
        document.send(Command::Select(Some(Rect::spanning(Point::default(), Point::new(side - 1, side - 1)).into())));
        document.send(Command::Selection(Selected::Fill { density: 0.5, seed: 1 }));
    };
    document.send(Command::Toggle(Point::new(-5, 0).into()));
    fill(30_000);
    // A command that has begun is on its thread by the time that the status shows it.
    eventually("the fill", || document.status().selection.is_some() && document.status().working.is_none());
    assert!(document.status().progress.as_ref().is_none_or(|it| it.operation == Activity::Editing));
    document.send(Command::Stop);
    assert_eq!(cells_of(&pattern_of(&document)), cells(&[(-5, 0)]));

    fill(6000);
    document.send(Command::Selection(Selected::Nudge(Point::new(1, 0))));
    let filled = cells_of(&pattern_of(&document));
    assert!(filled.count() > 17_000_000 && filled.bounds().unwrap().max == Point::new(6000, 5999));
    [Command::Undo, Command::Undo, Command::Redo, Command::Redo].into_iter().for_each(|command| document.send(command));
    assert_eq!(cells_of(&pattern_of(&document)), filled);
}

#[test]
fn follow_keeps_the_selected_ship_in_the_middle() {
    for (rule, generation, x) in [("B3/S23", "4e5", 100_001), ("B3/S23:T64,64", "400", -27)] {
        let mut window = Window::on(&format!("#CXRLE Pos=0,0\nx = 0, y = 0, rule = {rule}\nbo$2bo$3o9b2o$12b2o!"));
        window.select((0, 0), (2, 2));
        window.press(Key::T);
        assert!(window.shows("c/4 diagonal"));
        window.go_to_generation(generation);
        assert_eq!(*window.app().camera().centre(), Point::new(x, x).into());
        let seen = window.status().picture.as_ref().unwrap().view.area();
        assert!(seen.clipped(&Rect::spanning(Point::new(x, x), Point::new(x, x))).is_some());
    }
}

#[test]
fn a_refusal_goes_with_the_next_action() {
    let mut window = Window::on(GLIDER);
    window.press(Key::X);
    assert!(window.shows("Nothing is selected"));
    window.press(Key::A);
    window.press(Key::F2);
    assert!(!window.shows("Nothing is selected") && window.shows("Brush") && window.shows("Identify"));
    assert!(!window.shows("Fold by Clicking"));
}
