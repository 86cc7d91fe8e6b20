//! Scripts in the window.

use egui::{Event, Key};
use glidefield_testing::boards::{cells, cells_of, evolved};
use glidefield_testing::files::pattern;
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window, pattern_of};

impl Window {
    fn start_script(&mut self, code: &str) {
        std::fs::write(self.path("job.py"), format!("import golly as g\n{code}")).unwrap();
        self.press_with(CTRL, Key::J);
        self.enter_path(&self.path("job.py"));
    }

    fn await_script(&mut self) {
        eventually("the script", || {
            self.frame();
            !self.app().is_running_a_script()
        });
        self.settle();
    }
}

#[test(Python)]
fn a_scripts_changes_undo_as_one_and_keep_the_file() {
    let mut window = Window::on(GLIDER);
    window.drag_cells(&[(9, 0)]);
    let before = window.cells();
    window.start_script("for _ in range(8):\n g.run(1)\n g.update()\n g.doevent('key ] none')\ng.setcell(20, 0, 1)\ng.select([0, 0, 5, 5])\ng.show('done')");
    window.await_script();
    let mut expected = evolved(&pattern(GLIDER), 8);
    expected.insert((cells(&[(20, 0)])).sorted()[0]);
    assert_eq!((window.cells(), window.generation()), (expected, 8));
    assert!(window.shows("done") && window.shows("5 × 5") && window.status().file == Some(window.path("board.rle")));
    window.press(Key::Z);
    assert_eq!((window.cells(), window.generation()), (before, 0));
    window.press(Key::Z);
    assert!(!window.status().unsaved);
}

#[test(Python)]
fn layers_are_tabs() {
    let mut window = Window::on(GLIDER);
    window.start_script(
        "g.duplicate(); g.setname('later'); g.run(4); g.addlayer(); g.note('three'); g.dellayer()\n\
         g.setlayer(0); g.dellayer(); g.setcolors([1, 255, 0, 0])",
    );
    window.await_text("three");
    assert_eq!(window.app().documents().len(), 3);
    window.press(Key::Enter);
    window.await_script();
    let boards: Vec<_> = window.app().documents().into_iter().map(|document| cells_of(&pattern_of(document))).collect();
    assert_eq!(boards, [0, 4].map(|generation| evolved(&pattern(GLIDER), generation)));
    assert!(window.title.starts_with("*later") && window.status().setting.rule.colours()[1] == [255, 0, 0]);
}

#[test(Python)]
fn dialogs_keys_and_clicks_reach_the_script() {
    let mut window = Window::on(GLIDER);
    window.start_script(
        "said = [g.getstring('How many?', '7'), g.opendialog('Which one?')[-9:]]\n\
         g.getevent(); g.show('ready')\n\
         while len(said) < 5:\n said += {g.getevent()} - {'', 'kup return'}\n\
         g.setclipstr('|'.join(said)); g.getstring('Cancel me'); g.new('lost')",
    );
    window.await_text("How many?");
    window.enter("12");
    window.await_text("Which one?");
    window.enter("board.rle");
    window.await_text("ready");
    window.press_with(egui::Modifiers::SHIFT, Key::A);
    window.drag_cells(&[(-3, 4)]);
    window.await_text("Cancel me");
    window.press(Key::Escape);
    window.await_script();
    assert_eq!(window.clipboard, "12|board.rle|key a shift|kup a|click -3 4 left none");
    assert!(!window.status().unsaved);

    window.start_script("g.show('asking'); g.paste(10, 10, 'or')");
    eventually("the clipboard to be asked for", || {
        window.frame();
        window.wants_paste
    });
    window.send(Event::Paste("2o!".into()));
    window.await_script();
    assert_eq!(window.cells().count(), 7);
}

#[test(Python)]
fn an_endless_loop_or_a_crash_costs_nothing() {
    for (ending, words) in [
        ("while True: pass", None),
        ("g.setrule('B2/S'); g.run(10**15)", None),
        ("1 / 0", Some("ZeroDivisionError")),
        ("import os; os.abort()", Some("Python ended")),
    ] {
        let mut window = Window::on_simd(GLIDER);
        window.drag_cells(&[(9, 0)]);
        let before = window.cells();
        window.start_script(&format!("g.new('gone'); g.putcells([0, 0, 1, 0]); g.show('busy')\n{ending}"));
        window.await_text(words.unwrap_or("busy"));
        if words.is_none() {
            window.press(Key::Space);
            assert!(window.shows("A script is running"));
        }
        window.press(Key::Escape);
        window.await_script();
        assert_ne!(window.cells(), before, "{ending}");
        window.press(Key::Z);
        assert_eq!(
            (window.cells(), window.status().file.clone()),
            (before, Some(window.path("board.rle"))),
            "{ending}"
        );
    }
}

#[test(Python)]
fn opening_a_script_does_not_run_it() {
    let mut window = Window::on(GLIDER);
    std::fs::write(window.path("job.py"), format!("open({:?}, 'w')", window.path("ran"))).unwrap();
    window.open_file(&window.path("job.py"));
    assert!(window.shows("not a pattern") && !window.app().is_running_a_script() && !window.path("ran").exists());
}
