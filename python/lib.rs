//! The source of the Python module `golly`, which the program carries so that scripts need nothing installed.

macro_rules! sources {
    ($($file:literal)*) => { [$(($file, include_str!(concat!("golly/", $file)))),*] };
}

/// The files of the `golly` package: a name and its text each.
pub const MODULES: [(&str, &str); 15] = sources! {
    "__init__.py" "_analysis.py" "_cells.py" "_control.py" "_editing.py" "_files.py" "_glife.py" "_layers.py"
    "_link.py" "_pipes.py" "_runner.py" "_state.py" "_terminal.py" "_user.py" "_view.py"
};
