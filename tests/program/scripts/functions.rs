//! Runs the table in `cases.txt` in each language.

use std::fs;

use glidefield_testing::process::finish;

/// Defines `case`, which runs a function and prints its results as the table writes them, and the names that cases use.
const LUA_HARNESS: &str = r#"
local g = golly()
local function spelt(value)
    if type(value) == "string" then return '"' .. value:gsub("\n", "\\n") .. '"' end
    if type(value) == "boolean" then return value and "1" or "0" end
    if type(value) ~= "table" then return tostring(value) end
    local items = {}
    for index, item in ipairs(value) do items[index] = spelt(item) end
    return "{" .. table.concat(items, ", ") .. "}"
end
local function case(calls)
    while g.numlayers() > 1 do g.dellayer() end
    g.setalgo("QuickLife"); g.setrule("B3/S23"); g.new("start")
    local results = {pcall(calls)}
    print(table.remove(results, 1) and spelt(results):sub(2, -2) or "error " .. results[1]:gsub("\n", " "))
end
local function first(list) return list[1] end
local function named(...)
    local items, options = {...}, {}
    for index = 1, #items, 2 do options[items[index]] = items[index + 1] end
    return options
end
local GLIDER, ROW = {1, 0, 2, 1, 0, 2, 1, 2, 2, 2}, {0, 0, 1, 0, 2, 0}
local STATES = {0, 0, 0, 1, 0, 2, 2, 0, 1, 3, 0, 2, 0}
local _ENV = g
"#;

/// The same in Python.
const PYTHON_HARNESS: &str = r#"
from golly import *
from golly import find, identify
def spelt(value):
    if isinstance(value, str): return '"' + value.replace("\n", "\\n") + '"'
    if isinstance(value, int): return str(int(value))
    if isinstance(value, tuple): return ", ".join(map(spelt, value))
    return "" if value is None else "{" + ", ".join(map(spelt, value)) + "}"
def case(calls):
    while numlayers() > 1: dellayer()
    setalgo("QuickLife"); setrule("B3/S23"); new("start")
    try: print(spelt(calls()))
    except RuntimeError as failure: print("error", failure)
def first(items): return items[0]
def named(*items): return dict(zip(items[0::2], items[1::2]))
GLIDER, ROW = [1, 0, 2, 1, 0, 2, 1, 2, 2, 2], [0, 0, 1, 0, 2, 0]
STATES = [0, 0, 0, 1, 0, 2, 2, 0, 1, 3, 0, 2, 0]
true = True
"#;

struct Case {
    calls: &'static str,
    expected: &'static str,
}

fn cases() -> Vec<Case> {
    let lines = include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let case = |line: &'static str| {
        let (calls, expected) = line.split_once(" =>").unwrap();
        Case { calls, expected: expected.trim() }
    };
    lines.map(case).collect()
}

/// Runs a script called `name` that is `harness`, and then each case as `written`, and checks the line that each
/// prints.
fn check(name: &str, harness: &str, written: impl Fn(&str) -> String) {
    let cases = cases();
    let code: String = cases.iter().map(|case| written(case.calls) + "\n").collect();
    let (program, folder) = super::prepared(name, &format!("{harness}{code}"), "");
    let write = |name, text| fs::write(folder.path().join("scripts").join(name), text).unwrap();
    write("glider.mc", "[M2] (golly 5.0)\n#R B3/S23\n.*$..*$***$\n4 0 0 0 1\n");
    write("notes.rle", "#N Block\r\n#O Nobody\r\n#C  spaced\r\nx = 2, y = 2\r\n2o$2o!\r\nAfterwards\r\n");
    write(
        "Shaded.rule",
        "@RULE Shaded\n@TABLE\nn_states:5\nneighborhood:Moore\nsymmetries:none\n@COLORS\n0 0 0 200 100 5\n",
    );
    let ran = finish(program, "");
    let lines: Vec<&str> = ran.ok().lines().collect();
    assert_eq!(lines.len(), cases.len());
    let mut wrong = Vec::new();
    for (Case { calls, expected }, line) in cases.iter().zip(lines) {
        let is_right = match expected.strip_prefix("error ") {
            Some(words) => line.starts_with("error ") && line.contains(words) && !line.contains("earlier, "),
            None => line == *expected,
        };
        if !is_right {
            wrong.push(format!("{calls} => {line}, and not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn lua_gives_what_golly_does() {
    check("cases.lua", LUA_HARNESS, |calls| {
        let (before, last) = calls.rsplit_once("; ").unwrap_or(("", calls));
        format!("case(function() {before}; return {last} end)")
    });
}

#[test(Python)]
fn python_gives_what_golly_does() {
    check("cases.py", PYTHON_HARNESS, |calls| {
        format!("case(lambda: [{}][-1])", calls.replace("; ", ", ").replace('{', "[").replace('}', "]"))
    });
}
