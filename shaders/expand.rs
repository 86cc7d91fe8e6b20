//! Carries out `@unroll` and `@if`.
//!
//! It works on lines of text, and finds the end of a block by counting braces outside comments.

use std::collections::BTreeMap;

use super::Value;

type Constants<'a> = BTreeMap<&'a str, Value>;

/// The name and the value in a line such as `const WORD = 32u;`.
pub(super) fn plain_constant(line: &str) -> Option<(&str, Value)> {
    let (name, value) = line.strip_prefix("const ")?.strip_suffix("u;")?.split_once(" = ")?;
    Some((name, Value::Unsigned(value.parse().ok()?)))
}

/// Adds `lines` to `wgsl`, with their directives carried out.
pub(super) fn expand(mut lines: &[&str], constants: &Constants<'_>, wgsl: &mut String) {
    while let Some(line) = lines.first() {
        let mut taken = 1;
        if let Some((is_enabled, statement)) = directive(line, "@if", constants) {
            if is_enabled {
                wgsl.extend([statement, "\n"]);
            } else {
                taken = block_length(lines);
            }
        } else if let Some((is_enabled, statement)) = directive(line, "@unroll", constants) {
            if is_enabled {
                taken = block_length(lines);
                unroll(statement, &lines[1..taken - 1], constants, wgsl);
            } else {
                wgsl.extend([statement, "\n"]);
            }
        } else {
            wgsl.extend([line, "\n"]);
        }
        lines = &lines[taken..];
    }
}

/// Parses the directive `name` at the start of `line`. Returns whether its flag is true, and the rest of the line. A
/// directive with no flag counts as true.
fn directive<'a>(line: &'a str, name: &str, constants: &Constants<'_>) -> Option<(bool, &'a str)> {
    let rest = line.trim_start().strip_prefix(name)?;
    let Some((flag, statement)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")) else {
        return Some((true, rest.trim_start()));
    };
    let Some(&Value::Flag(is_enabled)) = constants.get(flag) else { panic!("{flag} is no imported flag: {line}") };
    Some((is_enabled, statement))
}

/// The number of lines in the statement whose first brace opens on the first of `lines`.
fn block_length(lines: &[&str]) -> usize {
    let mut depth = 0;
    for (at, line) in lines.iter().enumerate() {
        let code = line.split_once("//").map_or(*line, |(code, _)| code);
        depth = depth + code.matches('{').count() - code.matches('}').count();
        if depth == 0 {
            return at + 1;
        }
    }
    panic!("the block has no end: {}", lines[0]);
}

/// Adds a copy of `body` for each iteration of the loop that `head` opens, with the counter as a constant.
fn unroll(head: &str, body: &[&str], constants: &Constants<'_>, wgsl: &mut String) {
    let parts = || {
        let (counter, rest) = head.strip_prefix("for (var ")?.split_once(" = 0u; ")?;
        let bound = rest.strip_prefix(counter)?.strip_prefix(" < ")?.strip_suffix(&format!("; {counter}++) {{"))?;
        Some((counter, constants.get(bound)?))
    };
    let Some((counter, &Value::Unsigned(copies))) = parts() else { panic!("this loop cannot be unrolled: {head}") };
    for copy in 0..copies {
        *wgsl += &format!("{{ const {counter} = {copy}u;\n");
        expand(body, constants, wgsl);
        *wgsl += "}\n";
    }
}
