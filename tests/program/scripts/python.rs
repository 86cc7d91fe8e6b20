//! How a Python script runs, fails and stops. `python/tests` has more on the `golly` module, under the package too.

use std::fs;
use std::process::Command;

use glidefield_testing::process::{Ran, eventually, finish};
use tempfile::TempDir;

use crate::program::command;

fn prepared(code: &str, options: &str) -> (Command, TempDir) {
    super::prepared("job.py", &format!("import golly as g\n{code}"), options)
}

fn script(code: &str, options: &str) -> (Ran, TempDir) {
    let (program, folder) = prepared(code, options);
    (finish(program, ""), folder)
}

#[test(Python)]
fn answers_streams_and_the_output() {
    let code = "g.run(int(g.getstring('n'))); print(len(g.load(g.opendialog())), g.getstring('m', 'usual'), g.getkey())\n\
                g.copy(); g.show('a'); g.note('b'); g.warn('c\\x1b'); g.exit('d'); print('never')";
    let (mut program, folder) =
        prepared(code, "--open in.rle --answer 4 --answer in.rle --output out.rle --select 1,1:2,3 --clipboard clip");
    program.args(["--event", "key q shift"]);
    let ran = finish(program, "");
    assert_eq!((ran.ok(), ran.err.as_str()), ("10 usual Q\n", "a\nb\nc\\x1b\nd\n"));
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("out.rle").starts_with("#CXRLE Pos=1,1 Gen=4\n"));
    assert_eq!(read("clip").replace("\r\n", "\n"), "x = 2, y = 3, rule = B3/S23\nbo2$2o!\n");
}

#[test(Python)]
fn a_script_cannot_change_a_future_by_the_parity_of_its_generation() {
    let start = "g.setrule('B3/S23|B36/S125'); g.run(1)\n";
    let code = "cells = g.evolve(g.getcells(g.getrect()), 3); g.setgen('7'); g.run(3)\n\
                print(g.getgen(), cells == g.getcells(g.getrect()))";
    assert_eq!(script(&format!("{start}{code}"), "--open in.rle").0.ok(), "10 True\n");
    let (ran, _) = script(&format!("{start}g.setgen('0')"), "--open in.rle");
    assert!(ran.status == Some(1) && ran.err.contains("must be an even number"), "{ran:?}");
}

#[test(Python)]
fn an_exception_is_status_1_with_its_own_traceback() {
    for (code, words) in [
        ("g.setrule('B9/S')", "RuntimeError: setrule error"),
        ("g.overlay('')", "no function 'overlay'"),
        (
            "g.putcells([0, 0, 1, 0, 0, 1, 5, 2]); g.setrule('B12/S'); g.run(1000); g.run(1000); g.run(1000); g.run(1000)",
            "memory cap",
        ),
        ("g.putcells([z for n in range(9999) for z in (200 * n, 0)]); g.getpop()", "earlier, putcells"),
        ("def (", "SyntaxError"),
        ("import os; os.abort()", "Python ended"),
    ] {
        let (ran, folder) = script(code, "--output out.rle --engine simd --memory 1M");
        ran.refused(1, words);
        assert!(!ran.err.contains("_link.py") && !folder.path().join("out.rle").exists(), "{}", ran.err);
    }
    finish(command(&["script", "none.py"]), "").refused(1, "none.py");
}

#[test(Python)]
fn a_users_own_glife_comes_first() {
    let code = "import glife; print(glife.rcw)";
    assert_eq!(script(code, "").0.ok(), "(0, -1, 1, 0)\n");
    let (program, folder) = prepared(code, "");
    fs::write(folder.path().join("scripts/glife.py"), "rcw = 'mine'").unwrap();
    assert_eq!(finish(program, "").ok(), "mine\n");
}

#[test(Python)]
fn without_python_the_program_says_what_is_needed() {
    let (mut program, folder) = prepared("", "");
    program.env("PATH", folder.path());
    finish(program, "").refused(1, "scripts need Python");
}

#[test(Python, Unix, Program("kill"))]
fn an_interrupted_script_still_saves() {
    let (mut program, folder) = prepared(
        "import time; g.run(4); time.sleep(0.5); open('ready', 'w')\nwhile True: pass",
        "--open in.rle -o out.rle",
    );
    let mut child = program.spawn().unwrap();
    eventually("the script", || folder.path().join("scripts/ready").exists());
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(fs::read_to_string(folder.path().join("out.rle")).unwrap().contains("Gen=4"));
}

#[test(Python, Unix, Program("kill"))]
fn an_interrupted_edit_spares_its_input() {
    let code = "g.select(g.getrect()); g.clear(0); g.getpop(); open('ready', 'w')\nwhile True: pass";
    let (mut program, folder) = prepared(code, "--open in.rle -o in.rle");
    let mut child = program.spawn().unwrap();
    eventually("the script", || folder.path().join("scripts/ready").exists());
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(fs::read_to_string(folder.path().join("in.rle")).unwrap().ends_with("bo$2bo$3o!"));
}

#[test(Python, Unix, Program("kill"))]
fn a_script_can_save_after_ctrl_c() {
    let code = "import os\ntry:\n open('pid', 'w').write(f'{os.getpid()}\\n')\n while True: g.run(1); g.getpop()\n\
                except KeyboardInterrupt: g.save('kept.rle', 'rle')";
    let (mut program, folder) = prepared(code, "--open in.rle");
    let (mut child, python) = (program.spawn().unwrap(), || fs::read_to_string(folder.path().join("scripts/pid")));
    eventually("the script", || python().is_ok_and(|text| text.ends_with('\n')));
    assert!(Command::new("kill").args(["-INT", python().unwrap().trim()]).status().unwrap().success());
    assert!(child.wait().unwrap().success() && folder.path().join("scripts/kept.rle").exists());
}

/// The loop would take hours. Its requests need no reply, so the script could be through it long before the board is.
#[test(Python, Unix, Program("kill"))]
fn a_signal_stops_a_long_loop_of_runs() {
    let code = "import os\ntry:\n g.run(1); open('pid', 'w').write(f'{os.getpid()}\\n')\n \
                for _ in range(999): g.run(1000)\nfinally: g.setcell(-9999, 0, 1); g.save('tidy.rle', 'rle')";
    for (signal, to_both) in [("-INT", true), ("-TERM", false), ("-TERM", true)] {
        let (mut program, folder) = prepared(code, "--random 150x150 --engine reference -o out.rle");
        let (mut child, python) = (program.spawn().unwrap(), || fs::read_to_string(folder.path().join("scripts/pid")));
        eventually("the script", || python().is_ok_and(|text| text.ends_with('\n')));
        let ids = [child.id().to_string()].into_iter().chain(to_both.then(|| python().unwrap().trim().to_owned()));
        assert!(Command::new("kill").arg(signal).args(ids).status().unwrap().success());
        eventually("the program to end", || child.try_wait().unwrap().is_some());
        assert_eq!(child.wait().unwrap().code(), Some(130));
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(read("out.rle").contains("Pos=-9999,") && read("out.rle") == read("scripts/tidy.rle"), "{signal}");
    }
}

#[test(Python)]
fn a_script_that_fails_keeps_its_board() {
    for end in ["g.addlayer(); 1 / 0", "import os; os._exit(9)"] {
        let (ran, folder) = script(&format!("g.run(40); g.getpop(); {end}"), "--open in.rle -o in.rle");
        ran.refused(1, "saved to in.mc");
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(read("in.mc").contains("#G 40") && read("in.rle").starts_with("x = 3"));
    }
}

#[test(Python, Unix)]
fn a_closed_pipe_is_no_failure() {
    for (code, options) in [("for _ in range(4000): print('x' * 99); g.run(1)", "-o out.rle"), ("while 1: print()", "")]
    {
        let (mut program, folder) = prepared(code, &format!("--open in.rle {options}"));
        let mut child = program.spawn().unwrap();
        drop(child.stdout.take());
        let ended = child.wait_with_output().unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty() != options.is_empty(), "{ended:?}");
        let saved = fs::read_to_string(folder.path().join("out.rle"));
        assert_eq!(saved.is_ok_and(|text| text.contains("Gen=4000")), !options.is_empty());
    }
}

#[test(Python, Unix)]
fn a_clipboard_that_cannot_be_written_stays_whole() {
    let (program, folder) = prepared("g.setclipstr('x' * 999999)", "--clipboard in.rle");
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 200 && exec \"$@\"", "sh"]).arg(program.get_program()).args(program.get_args());
    let ended = limited.current_dir(folder.path()).output().unwrap();
    assert!(String::from_utf8_lossy(&ended.stderr).contains("cannot save"), "{ended:?}");
    assert!(fs::read_to_string(folder.path().join("in.rle")).unwrap().starts_with("x = 3"));
}

#[test(Python)]
fn threads_share_the_boards() {
    let code = "import atexit, multiprocessing.pool\n\
                def count(n): return len(g.evolve(g.parse('b2o$2o$bo!'), n))\n\
                assert multiprocessing.pool.ThreadPool(4).map(count, range(99), 1) == list(map(count, range(99)))\n\
                atexit.register(lambda: print(g.getpop()))";
    assert_eq!(script(code, "--open in.rle").0.ok(), "5\n");
}

#[test(Python, Unix)]
fn forks_are_refused() {
    let code = "import atexit, multiprocessing\n\
                def count(n): return len(g.evolve(g.parse('b2o$2o$bo!'), n))\n\
                atexit.register(lambda: print(g.getpop()))\n\
                with multiprocessing.get_context('fork').Pool(1) as pool: pool.map(count, [1])";
    let (ran, _) = script(code, "--open in.rle");
    assert!(ran.out == "5\n" && ran.status == Some(1) && ran.err.contains("a forked process cannot"), "{}", ran.err);
}

/// The pauses are on both sides of the time after which the program stops waiting, to do its idle work.
#[test(Python)]
fn a_script_that_pauses_between_requests_loses_none() {
    let code = "import time\nfor x in range(20): g.setcell(x, 0, 1); g.getpop(); time.sleep(0.02 + x / 1000)\n\
                g.run(0); print(g.getrect(), g.getpop())";
    assert_eq!(script(code, "").0.ok(), "[0, 0, 20, 1] 20\n");
}

#[test(Python)]
fn a_script_that_vanishes_has_failed() {
    script("import os; os._exit(0)", "-o out.rle").0.refused(1, "Python ended in the middle");
    script("", "--event q").0.refused(2, "key q none");
}

#[test(Python)]
fn a_missing_part_of_glife_is_said_to_come_with_golly() {
    let (mut program, folder) = super::prepared("job.py", "from glife import *\nfrom glife.text import make_text", "");
    program.env("GOLLY_HOME", folder.path());
    finish(program, "").refused(1, "glife.text comes with Golly");
}
