//! Reading a zip archive: its one pattern opens, and several are listed to choose from.

use glidefield_format::{Cause, read_bytes, read_path};
use glidefield_testing::files::{read, rle_rows, zip};

#[test]
fn archive_opens_its_one_pattern_or_lists_them() {
    let notes = [("README.txt", &b"Some notes"[..]), ("__MACOSX/._a.rle", b"\0\x05"), ("run.lua", b"")];
    assert_eq!(rle_rows(&read(zip(&[&notes[..], &[("a.rle", b"3o!")]].concat()))), "3o!");
    assert!(matches!(read_bytes(&zip(&[]), "test").map(drop).unwrap_err().cause, Cause::Malformed(_)));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.zip");
    std::fs::write(&path, zip(&[&notes[..], &[("a.rle", b"3o!"), ("in here/b.cells", b"!\nOQ")]].concat())).unwrap();
    assert_eq!(read_path(&path).map(drop).unwrap_err().members().unwrap(), ["a.rle", "in here/b.cells"]);
    assert_eq!(rle_rows(&read_path(&path.join("a.rle")).unwrap()), "3o!");
    let error = read_path(&path.join("in here/b.cells")).map(drop).unwrap_err().to_string();
    assert!(error.contains("all.zip/in here/b.cells:2:2: "), "{error}");
    assert!(read_path(&path.join("c.rle")).is_err());
    assert_eq!(crate::program::run("info", &[&path], "").ok().lines().count(), 2);
}
