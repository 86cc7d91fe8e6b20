//! No import points up the layers. The table in `docs/architecture.md` is the authority.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

tests!([]: imports_point_down_the_layers, every_form_of_import_is_seen);

/// The row of each module, from 0 at the top.
fn rows() -> BTreeMap<String, usize> {
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Layer")).take_while(|line| line.starts_with('|'));
    let names = |line: &str| {
        line.split('|').nth(2).unwrap().split('`').skip(1).step_by(2).map(String::from).collect::<Vec<_>>()
    };
    table.enumerate().flat_map(|(row, line)| names(line).into_iter().map(move |name| (name, row))).collect()
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().is_some_and(|extension| extension == "rs").then(|| path.to_owned()).into_iter().collect()
        }
    }
}

/// The names that `code` takes from the crate's root, which is `depth` modules above it. Comments do not count.
fn imports(code: &str, depth: usize) -> Vec<String> {
    // The tests at a file's foot are one module deeper, and may use any layer to set themselves up.
    let code = code.split("#[cfg(test)]").next().unwrap();
    let code: String = code.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join(" ");
    let word =
        |text: &str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap().to_owned();
    let mut names = Vec::new();
    for path in code.replace(&"super::".repeat(depth), "crate::").split("crate::").skip(1) {
        let mut braces = 0;
        for (at, character) in path.char_indices().take_while(|_| path.starts_with('{')) {
            braces += i32::from(character == '{') - i32::from(character == '}');
            match (braces, character) {
                (0, _) => break,
                (1, '{' | ',') => names.push(word(&path[at + 1..])),
                _ => {}
            }
        }
        names.push(word(path));
    }
    names.retain(|name| !name.is_empty());
    names
}

fn imports_point_down_the_layers() {
    let (rows, root) = (rows(), Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let mut faults = Vec::new();
    for file in sources(&root) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<&str> = path.iter().map(|part| part.to_str().unwrap()).filter(|&part| part != "mod").collect();
        if matches!(parts[0], "lib" | "main") {
            continue;
        }
        let own = *rows.get(parts[0]).unwrap_or_else(|| panic!("the table of layers lacks {}", parts[0]));
        for name in imports(&fs::read_to_string(&file).unwrap(), parts.len()) {
            // What is not a module is one of the root's own exports, which stand above all.
            if name != parts[0] && rows.get(&name).is_none_or(|&row| row <= own) {
                faults.push(format!("{} imports {name}", file.display()));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

fn every_form_of_import_is_seen() {
    let code = "use crate::a::B;\nuse crate::{c::{D, E},\n f};\n// crate::no\nsuper::super::g::h(); use super::no;";
    assert_eq!(imports(code, 2), ["a", "c", "f", "g"]);
}
