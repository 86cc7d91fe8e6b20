//! How a Lua script runs, fails and stops.

use std::fs;
use std::process::Command;

use glidefield_testing::process::{Ran, eventually, finish};
use tempfile::TempDir;

fn prepared(code: &str, options: &str) -> (Command, TempDir) {
    super::prepared("job.lua", &format!("local g = golly()\n{code}"), options)
}

fn script(code: &str, options: &str) -> (Ran, TempDir) {
    let (program, folder) = prepared(code, options);
    (finish(program, ""), folder)
}

#[test]
fn a_script_needs_nothing_installed() {
    let code = "g.run(tonumber(g.getstring('n'))); print(#g.load(g.opendialog()), g.query('q', 'm'), g.getevent())\n\
                g.copy(); print(g.getclip()); io.open('beside', 'w'):write('kept')\n\
                g.show('a'); g.note('b'); g.warn('c\\27'); g.exit('d'); print('never')";
    let (mut program, folder) = prepared(
        code,
        "--open in.rle --answer 4 --answer in.rle --answer no -o out.rle --select 1,1:2,3 --clipboard clip",
    );
    program.args(["--event", "key q shift"]).env("PATH", "");
    let ran = finish(program, "");
    assert!(ran.ok().replace('\r', "").starts_with("10\tNo\tkey q shift\n2\t3\ttable"), "{ran:?}");
    assert_eq!(ran.err, "a\nb\nc\\x1b\nd\n");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("out.rle").starts_with("#CXRLE Pos=1,1 Gen=4\n"));
    assert_eq!(read("clip"), "x = 2, y = 3, rule = B3/S23\nbo2$2o!\n");
    assert_eq!(read("scripts/beside"), "kept");
}

#[test]
fn arguments_and_results_have_gollys_types() {
    let code = "g.setcell(2.0, '3', 1); g.setgen(12); g.setname(7); g.putcells({0.5, 1.0}); g.sleep(30)\n\
                assert(g.getcell('2', 3.0) == 1 and math.type(g.getcell(0, 1)) == 'integer' and g.getcell(0, 1) == 1)\n\
                assert(g.getgen() == '12' and g.getname() == '7' and g.empty() == false and g.visrect({0, 0, 1, 1}) == true)\n\
                assert(math.type(g.millisecs()) == 'float' and g.millisecs() >= 30 and g.getscale() == 1)\n\
                assert(g.getfiles('..')[1] == 'in.rle' and #g.getfiles('..') == 2 and g.getfiles('none') == nil)\n\
                for rule, kind in pairs({['B2/S'] = 'Square', ['B2/SH'] = 'Hexagonal', ['B2/SV'] = 'von Neumann',\n\
                ['R2,C0,S2,B3,NN'] = 'von Neumann'}) do\n\
                g.setrule(rule); assert(g.getgridtype() == kind) end\n\
                assert(g.savechanges('q', 'm') == 'yes' and golly() ~= g)";
    script(code, "").0.ok();
}

#[test]
fn an_error_is_status_1_with_its_file_and_line() {
    for (code, words) in [
        ("g.setrule('B9/S')", "job.lua:2: setrule error"),
        (
            "g.setcell(0, 0, 1); g.setcell(0.5, 0, 1)",
            "job.lua:2: bad argument #1 to 'setcell' (integer expected, got 0.5)",
        ),
        ("g.autoupdate(1)", "boolean expected"),
        ("g.getcell(0)", "an argument is missing: y"),
        ("g.parse('999999999999999o!')", "would not fit in memory"),
        ("g.save('caf\\xe9.rle', 'rle')", "is not UTF-8"),
        ("g.find('parent', {limit = math.huge})", "the option limit cannot be"),
        ("g.overlay('create 9 9')", "Golly's overlay"),
        ("require 'gplus.text'", "set GOLLY_HOME"),
        ("local function f() error('deep') end\nf()", "job.lua:3: in main chunk"),
        ("local _, why = pcall(error, 'caught'); g.continue(why); g.new('')", "caught"),
        ("if then", "job.lua:2: unexpected symbol"),
        ("os.exit(3)", "ended with status 3"),
        ("local t = {} for n = 1, 9999 do t[2 * n - 1] = 200 * n; t[2 * n] = 0 end g.putcells(t)", "earlier, putcells"),
    ] {
        let (mut program, folder) = prepared(code, "--output out.rle --engine simd --memory 1M");
        program.env("GOLLY_HOME", folder.path());
        let ran = finish(program, "");
        ran.refused(1, words);
        assert!(!ran.err.contains("xpcall") && !folder.path().join("out.rle").exists(), "{}", ran.err);
    }
}

#[test]
fn gplus_comes_from_the_users_golly() {
    let (mut program, folder) = prepared("print((require 'gplus'))", "");
    let package = folder.path().join("Golly/Scripts/Lua/gplus");
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("init.lua"), "return 'theirs'").unwrap();
    program.env("GOLLY_HOME", "Golly");
    assert_eq!(finish(program, "").ok().trim(), "theirs");

    let bundled = package.with_file_name("job.lua");
    fs::rename(folder.path().join("scripts/job.lua"), &bundled).unwrap();
    let mut program = crate::program::command(&["script".as_ref(), bundled.as_os_str()]);
    program.env_remove("GOLLY_HOME");
    assert_eq!(finish(program, "").ok().trim(), "theirs");
}

#[test]
fn the_cache_of_cells_never_goes_stale() {
    let code = "g.setrule('//256'); math.randomseed(1)\n\
                local model, live = {}, 0\n\
                for turn = 1, 20000 do\n\
                  local x, y, dice = math.random(-70, 70), math.random(-3, 3), math.random()\n\
                  local old, new = model[x .. ' ' .. y] or 0, math.random(0, 1) * math.random(255)\n\
                  if dice < 0.5 then\n\
                    if dice < 0.49 then g.setcell(x, y, new) else g.putcells({x, y, new}, 0, 0, 1, 0, 0, 1, 'copy') end\n\
                    model[x .. ' ' .. y], live = new, live + math.min(new, 1) - math.min(old, 1)\n\
                  elseif dice < 0.52 then assert(tonumber(g.getpop()) == live)\n\
                  else assert(g.getcell(x, y) == old) end\n\
                end\n\
                g.setrule('B3/S23'); g.new('')\n\
                for n = 1, 5000 do g.setcell(64 * n, 0, 1) end\n\
                assert(g.getcell(64, 0) == 1 and g.getpop() == '5000')";
    script(code, "").0.ok();
}

#[test]
fn os_exit_hands_over_the_last_cells() {
    let (ran, folder) = script("g.setcell(0, 0, 1); g.setcell(1, 0, 1); os.exit()", "-o out.rle");
    ran.ok();
    assert!(fs::read_to_string(folder.path().join("out.rle")).unwrap().contains("\n2o!"));
}

#[test(Unix, Program("kill"))]
fn a_script_can_be_stopped_anywhere_and_loses_nothing() {
    let loops = [
        "while true do end",
        "while true do pcall(function() while true do g.getpop() end end) end",
        "coroutine.wrap(function() while true do end end)()",
        "string.find(string.rep('a', 9999), string.rep('.-', 99) .. 'b')",
        "setmetatable({}, {__gc = function() while true do end end}); collectgarbage()",
        "io.read()",
        "g.sleep(1 << 40)",
        "g.setrule('B12/S'); g.run(1 << 60)",
    ];
    // They run side by side, since most use up their time to tidy up.
    let start = |endless| {
        let code = format!(
            "local log = io.open('log', 'w'); log:write('buffered'); g.setcell(0, 0, 1)\n\
             io.open('ready', 'w'):close(); {endless}"
        );
        let (mut program, folder) = prepared(&code, "-o out.rle");
        (program.spawn().unwrap(), folder)
    };
    let mut running = Vec::new();
    for endless in loops {
        let (child, folder) = start(endless);
        eventually("the script", || folder.path().join("scripts/ready").exists());
        assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
        running.push((endless, child, folder));
    }
    for (endless, mut child, folder) in running {
        // A plain `wait` would close the standard input first.
        eventually(endless, || child.try_wait().unwrap().is_some());
        assert_eq!(child.wait().unwrap().code(), Some(130), "{endless}");
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(read("out.rle").contains('o'), "{endless}");
        assert_eq!(read("scripts/log"), "buffered", "{endless}");
    }
}

#[test(Unix, Program("kill"))]
fn a_stopped_script_tidies_up_after_continue_and_its_error_is_reported() {
    for endless in ["g.sleep(1 << 40)", "while true do g.getcell(0, 0) end", "while true do g.setcell(0, 0, 1) end"] {
        let code = format!(
            "local _, why = pcall(function() g.run(4); g.getcell(0, 0); g.setcell(0, 0, 1)\n\
             io.open('ready', 'w'):close(); {endless} end)\n\
             assert(why == 'GOLLY: ABORT SCRIPT' and not pcall(g.getpop) and os.clock() > 0)\n\
             g.continue(why); g.setcell(-9, 0, 1); g.save('tidy.rle', 'rle'); g.load('absent.rle')"
        );
        let (mut program, folder) = prepared(&code, "--open in.rle");
        let child = program.spawn().unwrap();
        eventually("the script", || folder.path().join("scripts/ready").exists());
        assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
        let ended = child.wait_with_output().unwrap();
        assert_eq!(ended.status.code(), Some(130));
        assert!(String::from_utf8_lossy(&ended.stderr).contains("job.lua:5: load error"), "{endless}: {ended:?}");
        assert!(fs::read_to_string(folder.path().join("scripts/tidy.rle")).unwrap().contains("Pos=-9,0 Gen=4"));
    }
}

#[test(Unix)]
fn a_closed_pipe_ends_a_script_that_saves_nothing() {
    let (mut program, _folder) = prepared("while true do print() end", "");
    let mut child = program.spawn().unwrap();
    drop(child.stdout.take());
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success() && String::from_utf8_lossy(&ended.stderr).contains("nobody reads"), "{ended:?}");
}

#[test(Python)]
fn a_script_opens_others_in_either_language() {
    let (program, folder) = prepared("g.open('more/b.lua'); assert(io.open('job.lua')); print(shared, g.getpop())", "");
    let more = folder.path().join("scripts/more");
    fs::create_dir(&more).unwrap();
    fs::write(more.join("b.lua"), "shared = 'yes'; golly().setcell(0, 0, 1); golly().open('c.py')").unwrap();
    fs::write(more.join("c.py"), "import golly\ngolly.setcell(1, 0, golly.getcell(0, 0)); golly.open('d.lua')")
        .unwrap();
    fs::write(more.join("d.lua"), "golly().setcell(2, 0, 1)").unwrap();
    assert_eq!(finish(program, "").ok().trim(), "yes\t3");
}

#[test(Python)]
fn scripts_that_open_each_other_for_ever_are_refused() {
    let (program, folder) = prepared("g.open('back.py')", "");
    fs::write(folder.path().join("scripts/back.py"), "import golly\ngolly.open('job.lua')").unwrap();
    finish(program, "").refused(1, "at most 8 deep");
}
