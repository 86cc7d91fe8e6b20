//! Scripts at hand: in the Scripts menu, and in the command search.

use egui::{Event, Key};
use glidefield_testing::process::eventually;

use super::Window;

const ADD_A_CELL: &str = "import golly as g\ng.setcell(int(g.getpop()), 0, 1)\n";

fn await_population(window: &mut Window, population: u64) {
    eventually("the script", || {
        window.frame();
        !window.app().is_running_a_script() && window.cells().count() == population
    });
    window.settle();
}

#[test]
fn gollys_scripts_are_listed_without_their_libraries() {
    let mut window = Window::empty();
    for name in ["Lua/oscar.lua", "Lua/gplus/init.lua", "Lua/gplus/text.lua", "Python/oscar.py", "Python/notes.txt"] {
        window.write(&format!("golly/Scripts/{name}"), "");
    }
    window.press(Key::F1);
    window.send(Event::Text("script".into()));
    window.await_text("oscar.lua");
    assert!(window.shows("oscar.py") && !window.shows("text.lua") && !window.shows("notes.txt"));
    window.press(Key::Escape);
    for item in ["Scripts", "Golly's Scripts", "Lua"] {
        window.click(item);
    }
    assert!(window.shows("oscar.lua") && !window.shows("gplus"));
}

#[test(Python)]
fn a_script_is_run_from_its_folder_from_the_search_and_from_the_recent_ones() {
    let mut window = Window::empty();
    window.write("mine/grow.py", ADD_A_CELL);
    window.command("Add Folder of Scripts");
    window.enter_path(&window.path("mine"));
    window.press(Key::Escape);
    window.click("Scripts");
    window.await_text("mine");
    window.click("mine");
    window.click("grow.py");
    await_population(&mut window, 1);
    window.command("grow");
    await_population(&mut window, 2);

    super::keeping::quit(&mut window);
    window.click("Discard");
    let mut window = window.restart(None);
    window.click("Scripts");
    window.click("grow.py");
    await_population(&mut window, 1);
}
