//! The real window on a faulty GPU: it draws, or it says why it cannot.

use std::process::Stdio;

use glidefield_format as format;
use glidefield_testing::process::eventually;
use glidefield_testing::shim::Shim;

use super::desktop::{Desktop, Running};
use crate::program;

/// Starts the program, whose standard error goes to a file.
fn launch(desktop: &Desktop, shim: &Shim, arguments: &[&str]) -> Running {
    let errors = std::fs::File::create(desktop.home.path().join("errors")).unwrap();
    Running(
        shim.around(desktop.on_it(program::command(arguments))).stdout(Stdio::null()).stderr(errors).spawn().unwrap(),
    )
}

fn errors(desktop: &Desktop) -> String {
    let text = std::fs::read_to_string(desktop.home.path().join("errors")).unwrap();
    assert!(!text.contains("panicked"), "{text}");
    text
}

#[test(Shim, Program("Xvfb"), Program("xdotool"))]
fn an_adapter_that_cannot_show_the_window_gives_way_or_is_named() {
    let desktop = Desktop::new();
    for fault in ["discrete,device", "discrete,swapchain", "discrete,present"] {
        let shim = Shim::new(fault);
        let mut alone = launch(&desktop, &shim, &["board.rle"]);
        eventually("the end", || alone.0.try_wait().unwrap().is_some());
        assert!(
            alone.0.wait().unwrap().code() == Some(1) && errors(&desktop).contains("cannot show the window"),
            "{fault}"
        );

        let shim = Shim::new(fault).with_two_adapters();
        let _program = launch(&desktop, &shim, &["board.rle"]);
        eventually("frames", || shim.count("present") >= 8);
        assert!(errors(&desktop).contains("The window is now drawn with"), "{fault}");
    }
}

#[test(Shim, Program("Xvfb"), Program("xdotool"))]
fn the_window_outlives_its_device() {
    for fault in ["lose=2", "lose=3", "lose=6", "lose-later=12", "lose=25", "drop=1"] {
        let (desktop, shim) = (Desktop::new(), Shim::new(&format!("discrete,{fault}")));
        std::fs::write(desktop.home.path().join("board.rle"), "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n").unwrap();
        let _program = launch(&desktop, &shim, &["board.rle"]);
        desktop.focus();
        desktop.keys("space space space space space space space space");
        eventually(&format!("frames on a new device after {fault}"), || {
            let events = shim.events();
            let latest = events.split(|(event, _)| event == "device").skip(2).last().unwrap_or_default();
            latest.iter().filter(|(event, _)| event == "present").count() >= 8
        });
        desktop.keys("ctrl+a x");
        desktop.save_as("later.rle");
        let saved = format::read_path(&desktop.home.path().join("later.rle")).unwrap().pattern;
        assert_eq!((saved.setting.generation, saved.body.count()), (8u8.into(), 5u8.into()), "{fault}");
        assert!(errors(&desktop).contains("is now drawn with"), "{fault}");
    }
}

/// The events of this kind that threads other than the window's have caused.
fn off_the_main_thread(shim: &Shim, kind: &str) -> usize {
    shim.events().iter().filter(|(event, main)| event.starts_with(kind) && !main).count()
}

#[test(Shim, Program("Xvfb"), Program("xdotool"))]
fn the_opening_board_plays_on_a_gpu() {
    let (desktop, shim) = (Desktop::new(), Shim::new("discrete"));
    let _program = launch(&desktop, &shim, &["-v"]);
    eventually("play", || off_the_main_thread(&shim, "submit") >= 150);
    assert!(errors(&desktop).contains("torus:1024x640, has moved to gpu"));
}

#[test(Shim, Program("Xvfb"), Program("xdotool"))]
fn no_frame_waits_for_the_worker() {
    let (desktop, shim) = (Desktop::new(), Shim::new("discrete,slow-wait=300"));
    let _program = launch(&desktop, &shim, &["--engine", "gpu"]);
    eventually("play", || off_the_main_thread(&shim, "submit") >= 30 && shim.count("present") >= 12);
    // A wait inside wgpu would hold the lock that presenting needs.
    assert_eq!((off_the_main_thread(&shim, "wait"), errors(&desktop)), (0, String::new()));
}
