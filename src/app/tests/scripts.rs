//! Scripts in the window.

use egui::{Event, Key};
use glidefield_testing::boards::{cells, cells_of, evolved};
use glidefield_testing::files::pattern;
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window, pattern_of};

impl Window {
    fn start_script(&mut self, code: &str) {
        self.start_file("job.py", &format!("import golly as g\n{code}"));
    }

    fn start_lua(&mut self, code: &str) {
        self.start_file("job.lua", &format!("local g = golly()\n{code}"));
    }

    fn start_file(&mut self, name: &str, code: &str) {
        std::fs::write(self.path(name), code).unwrap();
        self.press_with(CTRL, Key::J);
        self.enter_path(&self.path(name));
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

#[test]
fn a_lua_script_that_is_stopped_or_exits_undoes_as_one() {
    let folder = std::env::current_dir().unwrap();
    for (ending, words) in [
        ("while true do end", None),
        ("while true do pcall(coroutine.wrap(function() while true do g.update() end end)) end", None),
        ("g.setrule('B12/S'); g.run(1 << 50)", None),
        ("os.exit(7)", Some("ended with status 7")),
        ("error('on purpose')", Some("job.lua:3: on purpose")),
    ] {
        let mut window = Window::on_simd(GLIDER);
        window.drag_cells(&[(9, 0)]);
        let before = window.cells();
        window.start_lua(&format!("g.new('gone'); g.update(); g.setcell(0, 0, 1); g.show('busy')\n{ending}"));
        window.await_text(words.unwrap_or("busy"));
        assert_eq!(std::env::current_dir().unwrap(), folder);
        window.press(Key::Escape);
        window.await_script();
        assert!(!window.cells().is_empty() && window.cells() != before, "{ending}");
        window.press(Key::Z);
        assert_eq!(window.cells(), before, "{ending}");
        assert_eq!(window.status().file, Some(window.path("board.rle")), "{ending}");
    }
}

#[test]
fn a_lua_script_asks_and_tidies_its_clones_away() {
    let mut window = Window::on(GLIDER);
    window.start_lua(
        "g.clone(); g.run(4); local answer = g.query('Which?', 'Choose one', 'Left', 'Right', '')\n\
         g.continue(select(2, pcall(function() g.show('waiting'); g.sleep(1 << 40) end)))\n\
         g.dellayer(); g.setclipstr(answer)",
    );
    window.await_text("Choose one");
    assert_eq!(window.app().documents().len(), 2);
    window.click("Right");
    window.await_text("waiting");
    window.press(Key::Escape);
    window.await_script();
    assert_eq!(window.app().documents().len(), 1);
    assert_eq!((window.clipboard.as_str(), window.generation()), ("Right", 4));
}

#[test]
fn a_script_that_keeps_asking_can_be_stopped() {
    for call in ["g.query, 'Which?', text", "g.getstring, text"] {
        let mut window = Window::on(GLIDER);
        window.start_lua(&format!("for turn = 1, 3 do local text = 'Turn ' .. turn; pcall({call}) end"));
        window.await_text("Turn 1");
        window.click("Cancel");
        window.await_text("Turn 2");
        window.click("Stop the Script");
        window.await_script();
        assert!(window.shows("job.lua was stopped"), "{call}");
    }
}

#[test]
fn the_window_can_end_while_a_script_asks() {
    let mut window = Window::on(GLIDER);
    window.start_lua("io.open('temporary', 'w'):write(g.getdir('temp')):close(); g.note('Unanswered')");
    window.await_text("Unanswered");
    let temporary = std::path::PathBuf::from(std::fs::read_to_string(window.path("temporary")).unwrap());
    assert!(temporary.exists());
    drop(window);
    assert!(!temporary.exists());
}

#[test]
fn a_script_takes_the_tabs_step_and_its_last_message_stays() {
    let mut window = Window::on(GLIDER);
    window.start_lua("g.setbase(3); g.setstep(2)");
    window.await_script();
    window.start_lua("g.step(); g.show(g.getgen() .. '!')");
    window.await_script();
    // An ordinary notice of this length goes after two seconds.
    std::thread::sleep(std::time::Duration::from_millis(2300));
    window.settle();
    assert!(window.shows("9!"));
    window.click("Dismiss");
    assert!(!window.shows("9!"));
}

#[test]
fn opening_a_script_or_an_archive_runs_nothing() {
    let mut window = Window::on(GLIDER);
    let ran = window.path("ran");
    let scripts = [("job.py", format!("open({ran:?}, 'w')")), ("job.lua", format!("io.open({ran:?}, 'w')"))];
    let mut archive = zip::ZipWriter::new(std::fs::File::create(window.path("all.zip")).unwrap());
    for (name, code) in &scripts {
        std::fs::write(window.path(name), code).unwrap();
        window.open_file(&window.path(name));
        assert!(window.shows("not a pattern") && !window.app().is_running_a_script(), "{name}");
    }
    for (name, text) in scripts.into_iter().chain([("block.rle", "x = 2, y = 2\n2o$2o!".into())]) {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, text.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    window.open_file(&window.path("all.zip"));
    assert!(window.cells().count() == 4 && !window.app().is_running_a_script() && !ran.exists());
    window.start_lua("g.new(''); g.open('all.zip')");
    window.await_script();
    assert!(window.cells().count() == 4 && !ran.exists());
}
