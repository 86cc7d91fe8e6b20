//! The paths of the files in a zip archive, and which of them to read.

use std::collections::HashSet;

use super::READ_EXTENSIONS;
use super::error::{Cause, ReadError};

/// `name` as a path to it comes back from the system: with no empty part and no part that is a lone dot.
fn tidy(name: &str) -> String {
    name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

/// For each entry, a path that can be printed and typed and that is no other's. A folder's is empty.
pub(super) fn paths(names: &[String]) -> Vec<String> {
    let mut taken = HashSet::new();
    let path = |(at, name): (usize, &String)| {
        let mut path =
            if name.ends_with(['/', '\\']) { String::new() } else { tidy(name).replace(char::is_control, "_") };
        while !path.is_empty() && !taken.insert(path.clone()) {
            path.insert_str(path.rfind('/').map_or(0, |slash| slash + 1), &format!("{}~", at + 1));
        }
        path
    };
    names.iter().enumerate().map(path).collect()
}

/// Which of an archive's entries to read: the one that is `wanted`, or else its only pattern. With it comes what is
/// wanted within that entry, if it is an archive too.
pub(super) fn choose<'a>(
    names: &[String],
    paths: &[String],
    wanted: Option<&'a str>,
) -> Result<(usize, Option<&'a str>), ReadError> {
    // Text and pictures count only where there is nothing surer: beside patterns, they are a collection's notes.
    let rank = |path: &str| {
        let file = path.rsplit('/').next().filter(|file| !file.is_empty() && !file.starts_with('.'))?;
        match file.to_ascii_lowercase().rsplit_once('.') {
            None | Some((_, "txt" | "png" | "zip")) => Some(1),
            Some((_, "rule")) => Some(2),
            Some((_, extension)) => READ_EXTENSIONS.contains(&extension).then_some(0),
        }
    };
    let best = paths.iter().filter_map(|path| rank(path)).min();
    let patterns: Vec<usize> = (0..paths.len()).filter(|&at| best.is_some() && rank(&paths[at]) == best).collect();
    let Some(wanted) = wanted else {
        return match patterns[..] {
            [] => Err(malformed!("the archive holds no pattern file")),
            [only] => Ok((only, None)),
            _ => Err(Cause::Several(patterns.iter().map(|&at| paths[at].clone()).collect()).into()),
        };
    };
    let exact =
        paths.iter().position(|path| path == wanted).or_else(|| names.iter().position(|name| tidy(name) == wanted));
    let within =
        |(at, path): (usize, &String)| Some((at, Some(wanted.strip_prefix(path.as_str())?.strip_prefix('/')?)));
    let only = match patterns[..] {
        [only] if paths[only].to_ascii_lowercase().contains(".zip") => Some((only, Some(wanted))),
        _ => None,
    };
    let found = exact.map(|at| (at, None)).or_else(|| paths.iter().enumerate().find_map(within)).or(only);
    found.ok_or_else(|| malformed!("the archive holds no {wanted:?}"))
}
