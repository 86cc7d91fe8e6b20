//! The WGSL source of every shader, and the linker that makes whole modules of it.
//!
//! WGSL has no imports, so the files here have four additions to the language, which [`Shader::link`] removes:
//!
//! | In a file | Meaning |
//! | --- | --- |
//! | `#import board/atlas` | It uses that file, or the module that the host provides under that name |
//! | `#import host { LANES, ROWS }` | It uses these constants, which the host must give |
//! | `@unroll for (var i = 0u; i < ROWS; i++) {` | The body is repeated for each `i`. An array stays in registers only if all its indices are constant. With `@unroll(FLAG)`, that is done only if the flag is true |
//! | `@if(FLAG) {` | The block is left out unless the flag is true. Software adapters pay even for a branch that is never taken |
//!
//! Each directive starts a line. A flag is a constant from the host, and a loop's bound is one too, or else a constant
//! whose value is a plain number.

mod expand;
mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The value of a constant that the host gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A `bool`.
    Flag(bool),
    /// A `u32`.
    Unsigned(u32),
    /// An abstract integer, which takes the type of what it is used with.
    Abstract(i64),
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Unsigned(number)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Unsigned(number) => write!(f, "{number}u"),
            Self::Abstract(number) => write!(f, "{number}"),
        }
    }
}

/// A file, and what the host gives to it and to all that it imports.
pub struct Shader {
    file: &'static str,
    constants: BTreeMap<&'static str, Value>,
    modules: BTreeMap<&'static str, String>,
}

impl Shader {
    /// The shader in `file`, which is a path in this folder without its `.wgsl`.
    pub fn new(file: &'static str) -> Self {
        Self { file, constants: BTreeMap::new(), modules: BTreeMap::new() }
    }

    /// Gives a constant, for those files that import it.
    pub fn constant(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.constants.insert(name, value.into());
        self
    }

    /// Provides generated `source` as the module `name`. It may have directives too.
    pub fn module(mut self, name: &'static str, source: String) -> Self {
        self.modules.insert(name, source);
        self
    }

    /// Provides one of the files as the module `name`.
    pub fn choice(self, name: &'static str, file: &'static str) -> Self {
        self.module(name, format!("#import {file}\n"))
    }

    /// The whole module, in plain WGSL.
    ///
    /// # Panics
    ///
    /// If a directive is malformed, or names something that is missing. The tests link every shader.
    pub fn link(&self) -> String {
        let mut pending = vec![self.file];
        let mut linked = BTreeSet::new();
        let mut imported = BTreeSet::new();
        let mut code = Vec::new();
        while let Some(name) = pending.pop() {
            if !linked.insert(name) {
                continue;
            }
            for line in self.source_of(name).lines() {
                if let Some(names) = line.strip_prefix("#import host {").and_then(|rest| rest.strip_suffix('}')) {
                    imported.extend(names.split(',').map(str::trim));
                } else if let Some(module) = line.strip_prefix("#import ") {
                    pending.push(module);
                } else {
                    code.push(line);
                }
            }
        }
        let mut constants = BTreeMap::new();
        let mut wgsl = String::new();
        for name in imported {
            let Some(&value) = self.constants.get(name) else { panic!("{} needs the constant {name}", self.file) };
            wgsl += &format!("const {name} = {value};\n");
            constants.insert(name, value);
        }
        constants.extend(code.iter().filter_map(|line| expand::plain_constant(line)));
        expand::expand(&code, &constants, &mut wgsl);
        wgsl
    }

    fn source_of(&self, name: &str) -> &str {
        let source = self.modules.get(name).map(String::as_str).or_else(|| files::source(name));
        source.unwrap_or_else(|| panic!("{} needs the module {name}", self.file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(source: &str) -> String {
        let shader = Shader::new("test").constant("TWO", 2).constant("NO", false).constant("YES", true);
        shader.module("test", source.into()).module("other", "#import test\nother\n".into()).link()
    }

    #[test]
    fn each_import_is_linked_once_with_only_the_constants_that_are_named() {
        assert_eq!(link("#import other\n#import other\n#import host { TWO }\nown"), "const TWO = 2u;\nown\nother\n");
    }

    #[test]
    fn blocks_end_at_their_own_brace_however_they_are_indented() {
        let source = "#import host { NO, TWO, YES }\n@unroll for (var i = 0u; i < TWO; i++) {\nif a { // }\n}\n  }\n\
                      @if(NO) {\nif b {\n} else {\n}\n}\n@if(YES) if c {\n}\n@unroll(NO) for (var j = 0u; j < TWO; j++) {\n}";
        let expected = "{ const i = 0u;\nif a { // }\n}\n}\n{ const i = 1u;\nif a { // }\n}\n}\n\
                        if c {\n}\nfor (var j = 0u; j < TWO; j++) {\n}\n";
        assert_eq!(link(source).split_once("const YES = true;\n").unwrap().1, expected);
    }

    #[test]
    #[should_panic = "needs the constant THREE"]
    fn a_missing_constant_is_named() {
        link("#import host { THREE }");
    }
}
