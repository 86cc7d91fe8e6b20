//! The real window on a faulty card: it draws, or it says why it cannot.

use std::process::Stdio;

use glidefield::format;

use super::desktop::{Desktop, Running};
use super::eventually;
use crate::harness::Need::{self, Program};
use crate::program;
use crate::shim::Shim;

tests!([Need::Shim, Program("Xvfb"), Program("xdotool")]:
    an_adapter_that_cannot_show_the_window_gives_way_or_is_named,
    the_window_outlives_its_device,
    the_opening_board_is_on_a_card_and_no_frame_waits_for_it,
);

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

fn the_window_outlives_its_device() {
    for fault in ["lose=3", "lose-later=12", "lose=25"] {
        let (desktop, shim) = (Desktop::new(), Shim::new(&format!("discrete,{fault}")));
        std::fs::write(desktop.home.path().join("board.rle"), "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n").unwrap();
        let _program = launch(&desktop, &shim, &["board.rle"]);
        desktop.focus();
        desktop.keys("space space space space space space space space");
        eventually("frames on a new device", || {
            let events = shim.events();
            let latest = events.split(|(event, _)| event == "device").skip(2).last().unwrap_or_default();
            latest.iter().filter(|(event, _)| event == "present").count() >= 8
        });
        desktop.keys("ctrl+a x");
        desktop.save();
        let saved = format::read_path(&desktop.home.path().join("board.rle")).unwrap().pattern;
        assert_eq!((saved.setting.generation, saved.body.count()), (8u8.into(), 5u8.into()), "{fault}");
        assert!(errors(&desktop).contains("was lost"), "{fault}");
    }
}

fn the_opening_board_is_on_a_card_and_no_frame_waits_for_it() {
    let (desktop, shim) = (Desktop::new(), Shim::new("discrete,slow-wait=300"));
    let _program = launch(&desktop, &shim, &["-v"]);
    let of_worker =
        |wanted: &str| shim.events().iter().filter(|(event, main)| event.starts_with(wanted) && !main).count();
    eventually("play", || of_worker("submit") >= 60 && shim.count("present") >= 12);
    // A wait inside wgpu would hold the lock that presenting needs.
    assert_eq!(of_worker("wait"), 0);
    let log = errors(&desktop);
    assert!(log.contains("has moved to gpu") && !log.contains("has moved to simd"), "{log}");
}
