//! Reading every format, as it is defined and as people really save it, and refusing what cannot be read.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use glidefield_format::{Cause, Format, Loaded, read_bytes, to_rle};
use glidefield_model::{Body, Point};
use glidefield_testing::files::{assert_refused, read, read_pasted, rle_rows, zip};

const GLIDER: &str = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n";

/// A glider in each format.
pub(crate) fn gliders() -> Vec<(Format, String)> {
    let conway = |index| if glidefield_model::TwoStateRule::CONWAY.next(index) { '#' } else { '.' };
    let table: String = (0..512).map(conway).collect();
    let samples = [
        (Format::Rle, GLIDER),
        (Format::Rle, "#C note\n#r 23/3\nbob$2b\no$3\no!\n"),
        (Format::Rle, "bo$bbo$ooo\n"),
        (Format::Rle, ".A$2.A$3A!\n"),
        (Format::Plaintext, "!Name: glider\n!\n.O\n..O\nOOO\n"),
        (Format::Plaintext, "!\n.*.\n2.0\n3O\n"),
        (Format::Plaintext, ".#.\n..#\n###\n"),
        (Format::Plaintext, ". O .\n. . O\nO O O\n"),
        (Format::Life105, "#Life 1.05\n#D note\n#N\n#P -1 -1\n.*\n..*\n#P -1 1\n***\n"),
        (Format::Life105, "#P 4 4\n.*\n..*\n***\n"),
        (Format::Life106, "#Life 1.06\n0 -1\n1 0\n-1 1\n0 1\n1 1\n1 1\n"),
        (Format::Macrocell, "[M2] (golly 3.3)\n#R B3/S23\n$$..*$...*$.***$\n4 0 0 0 1\n"),
        (Format::Macrocell, "[M2]\n1 0 1 0 0\n1 0 0 1 0\n1 1 1 0 0\n1 1 0 0 0\n2 1 2 3 4\n"),
        (Format::MCell, "#MCell 4.20\n#GAME Life\n#RULE 23/3\n#SPEED 20\n#L .A$2.\n#L B$3A\n"),
        (Format::Points, "1,0\n2,1\n0,2\n1,2\n2,2\n"),
        (Format::Points, "[(1, 0), (2, 1)]\n0.0;2.0\n1 2\n\"2\",\"2\",\n"),
        (Format::Sheet, "1,0\n2,1\n0,2\n1,2\n2,2\n\nfold along x=9\n"),
        (Format::Enhancement, &format!("{table}\n\n.#.\n..#\n###\n")),
        (Format::Enhancement, &format!("{}\n{}\n\n.#.\n..#\n###\n", &table[..300], &table[300..])),
        (Format::GreenRed, "3, 3\n010\n001\n111\n1, 1, 5\n"),
        (Format::Apgcode, "xq4_456\n"),
    ];
    samples.map(|(format, text)| (format, text.to_owned())).into()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_format_is_told_from_its_content() {
    for (format, text) in gliders() {
        let loaded = read(&text);
        assert_eq!((loaded.format, rle_rows(&loaded).as_str()), (format, "bo$2bo$3o!"), "{text}");
    }
    assert_eq!(rle_rows(&read("!\n10O0\n")), "11o!");
    assert_eq!(rle_rows(&read(" O\n  O\nOOO\n")), "bo$2bo$3o!");
    assert_eq!(rle_rows(&read("xp15_4r4z4r4")), "bo$bo$obo$bo$bo$bo$bo$obo$bo$bo!");
    assert_eq!(rle_rows(&read("xs4_1w1x1y21")), "o2bo3bo6bo!");
}

#[test]
fn encodings_line_ends_capitals_and_blanks_change_nothing() {
    for (_, text) in gliders() {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let variants = [
            text.replace('\n', "\r").into_bytes(),
            text.trim_end().into(),
            text.replace('\n', " \t\n").into_bytes(),
            text.replace('\n', "\u{a0}\n").into_bytes(),
            text.lines().map(|line| format!("  {line}\n")).collect::<String>().into_bytes(),
            format!("\n\n{text}\n\n\x1a").into_bytes(),
            format!("My first pattern, 2021\n\n{text}").into_bytes(),
            format!("```text\n{text}```\n").into_bytes(),
            text.to_uppercase().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            gzip(&utf16(&marked, u16::to_le_bytes)),
            zip(&[("folder/a.gz", &gzip(text.as_bytes()))]),
            marked.into_bytes(),
        ];
        let facts = |loaded: Loaded| {
            (loaded.format, loaded.pattern.setting, loaded.puzzle, loaded.pattern.body.cells().unwrap().sorted())
        };
        for variant in variants {
            assert_eq!(facts(read(&variant)), facts(read(&text)), "{:?}", String::from_utf8_lossy(&variant));
        }
    }
}

#[test]
fn pasted_text_gives_up_its_pattern() {
    for text in [
        "Look at this! It costs $3.\n\nCode: Select all\n\nx = 3, y = 3, rule = B36/S23\nbo$2bo$3o!\nNice, isn't it?",
        "[code]x = 3, y = 3, rule = B36/S23\nbo$2bo$3o![/code]",
        "> > x = 3, y = 3, rule = HighLife\n> > bo$2bo$\n> > 3o!",
        "Here: x = 3, y = 3, rule = B36 / S23 bo$2bo$ 3 o! and more",
        "```\nX=3,Y=3,Rule=23/36\nbo$2bo$3o!\n```",
    ] {
        assert_eq!(to_rle(&read_pasted(text).expect(text).pattern).unwrap(), GLIDER.replace("B3/", "B36/"), "{text}");
    }
    assert_eq!(rle_rows(&read("Hello all,\ntry `bo$2bo$3o!` some time.\nThanks!")), "bo$2bo$3o!");
    assert!(read(GLIDER.repeat(2)).notices[0].contains("another starts on line 3"));
}

#[test]
fn rule_out_of_its_place_is_never_dropped_in_silence() {
    for text in [
        "x = 3, y = 3, rule = B2/S\n#r 23/36\nbo$2bo$3o!",
        "#r23/36\nx = 3, y = 3\nbo$2bo$3o!",
        "x = 3, y = 3,\nrule = B36/S23\n.A$2.A$3A!",
        "rule = B36/S23\nx = 3, y = 3\nbo$2bo$3o!",
        "rule = B36/S23, x = 3, y = 3\nbo$2bo$3o!",
        "rule=B36/S23,x=3,y=3\nbo$2bo$3o!",
        "y = 3, x = 3, rule = HighLife\nbo$2bo$3o!",
        "rule = B36/S23\n.O\n..O\nOOO",
        "#Life 1.05\n#R23/36\n#P-1 1\n***\n#P-1 -1\n.*\n..*",
    ] {
        assert_eq!(to_rle(&read(text).pattern).unwrap(), GLIDER.replace("B3/", "B36/"), "{text}");
    }
}

#[test]
fn first_row_of_a_picture_is_no_comment() {
    for (text, cells) in [
        ("# # #\n. . #\n. # .", "3o$2bo$bo!"),
        ("# . .\n. # #\n# # .", "o$b2o$2o!"),
        ("# #\n ##\n #", "obo$b2o$bo!"),
        ("#.O\n.O.", "obo$bo!"),
        ("x.x\n.xx\n.x.", "obo$b2o$bo!"),
        ("# # # #\n# ...\n0,0\n1,0", "2o!"),
    ] {
        assert_eq!(rle_rows(&read(text)), cells, "{text}");
    }
}

#[test]
fn positions_are_gollys() {
    for (text, x, y) in [
        ("#C first\n#CXRLE Pos=-5,7\n#CXRLE Gen=12\n#R 1 1\nx = 1, y = 1\no!", -5, 7),
        ("x = 5, y = 4, rule = B3/S23:T10,10\no!", -2, -2),
        ("x = 11, y = 4, rule = B3/S23:T10,0\no!", -5, 0),
        ("[M2]\n*$\n4 0 0 0 1", 0, 1),
        ("#Life 1.05\n#P 5 5\n.\n#P\n.*", 6, 6),
        ("#MCell\n#BOARD 10x8\n#WRAP 1\n#L 3A$A", -1, -1),
        ("#MCell\n#BOARD 11x9\n#L $.3A$.A", 0, 1),
        ("18446744073709551615,9223372036854775808", -1, i64::MIN),
    ] {
        assert_eq!(read(text).pattern.body.cells().unwrap().sorted()[0], Point::new(x, y), "{text}");
    }
}

#[test]
fn names_and_comments_are_kept() {
    for text in [
        "#N Ann\n#O one\n#C  two\nx=1,y=1\no!\nthree",
        "!Name: Ann\n!one\n!  two\nO\n! three",
        "[M2]\n#N Ann\n#C one\n#D  two\n# three\n",
    ] {
        let pattern = read(text).pattern;
        assert_eq!((pattern.name.as_deref(), pattern.comments.join("|").as_str()), (Some("Ann"), "one| two|three"));
    }
}

#[test]
fn mistakes_are_refused_with_their_place() {
    assert_refused(&[
        ("", "test: the file is empty"),
        ("hello", "test: this is not a pattern"),
        ("\0\0\0\x18ftyp", "not a pattern"),
        ("x = 3, y = 1\n\n2ok!", "test:3:3: expected b, o, $ or !, found \"k\""),
        ("x = 3, y = 1\n.AB!", "test:2:3: the rule has no state 2"),
        ("x = 3, y = 1\n2o3", "test:2: the data stop after a count"),
        ("x = three\n3o!", "test:1: expected a header"),
        ("#C\nx = 1, y = 1, rule = Nowhere\nA!", "test:2: \"Nowhere\" is not"),
        ("x = 1, y = 1, rule = /2/3\nC!", "test:2:1: the rule has no state 3"),
        ("x = 2, y = 1, rule = B03/S2History\nAF!", "test:2:2: state 6"),
        ("!:glidefield/1 board=2x2\nOOO", "does not fit"),
        ("#CXRLE Gen=1.5\no!", "test:1: expected a generation"),
        ("#CXRLE Pos=1,2 Gen=1e3\no!", "test:1: expected a generation, found \"1e3\""),
        (".O.\n..O\nOOO!", "test:3:4: expected ."),
        ("#C:glidefield/2 board=plane\no!", "a later glidefield"),
        ("!\n.O\n.Q", "test:3:2: expected ."),
        ("!\n010\n", "test:2: the row ends in a count"),
        ("#Life 1.06\n1 2\n3\n", "test:3: "),
        ("[M2]\n*$\n4 0 0 0 2\n", "test:3: node 2 refers to node 2"),
        ("[M2]\n*$\n5 0 0 0 1\n", "test:3: node 2 needs children of level 4"),
        ("[M2]\n*********$\n", "test:2:9: a leaf is only 8"),
        ("#MCell\n#GAME Rules table\n", "test:2: MCell's game \"Rules table\""),
        ("xs5_33", "has 4 cells, not 5"),
        ("xp2_7y", "not an apgcode"),
        ("1,2\n1.5,2", "test:2: "),
        ("1,2,3,4", "test:1: "),
        ("(2),2", "test:1: "),
        ("1.000,2", "test:1: "),
        ("inf,0\n1,2", "test:1: "),
    ]);
}

#[test]
fn small_files_that_claim_much_are_refused() {
    assert_refused(&[
        ("x = 1000000000, y = 1000000000\n1000000000000000000o!", "more than 4096 MiB"),
        ("!\n1000000000000000000O", "more than 4096 MiB"),
        ("#MCell\n#L 999999999999A", "more than 4096 MiB"),
        ("99999999999999999999o!", "does not fit in 64 bits"),
        ("18446744073709551615b9b!", "past the 64-bit"),
        ("9223372036854775808$o!", "past the 64-bit"),
        ("[M2]\n4097 0 0 0 0", "past the highest"),
        (&format!("#CXRLE Gen={}\no!", "9".repeat(2001)), "more than 2000 digits"),
        ("1000000000, 1000000000\n01\n0, 0, 1", "this row has 2 cells"),
    ]);
    assert_eq!(rle_rows(&read("x = 1000000000, y = 1000000000\no999999999$999999999bo!")), "o999999999$999999999bo!");
}

#[test]
fn vast_macrocell_stays_a_tree() {
    let branches = (4..=100).map(|level| format!("{level} {0} {0} {0} {0}\n", level - 3));
    let pattern = read(format!("[M2]\n*$\n{}", branches.collect::<String>())).pattern;
    assert!(matches!(pattern.body, Body::Tree(_)));
    assert_eq!(pattern.body.count(), num_bigint::BigUint::from(4u8).pow(97));
    for &format in Format::WRITTEN {
        let mut saved = Vec::new();
        match glidefield_testing::files::write(&pattern, format, &mut saved) {
            Ok(_) => assert_eq!((format, read(saved).pattern.body.count()), (Format::Macrocell, pattern.body.count())),
            Err(error) => assert!(format != Format::Macrocell && error.to_string().contains("too large"), "{error}"),
        }
    }
}

#[test]
fn gzip_bomb_and_damage_are_refused() {
    // gzip members may follow one another, so 16 GiB of blanks cost a few megabytes here.
    let bomb = [gzip(b"x = 1, y = 1\n"), gzip(&vec![b' '; 1 << 20]).repeat(1 << 14)].concat();
    let dead =
        [gzip(b"x = 1, y = 1\no!\nx = 1, y = 1\n"), gzip(&[&vec![b'b'; 1 << 20][..], b"\n"].concat()).repeat(1 << 14)]
            .concat();
    let whole = gzip(GLIDER.as_bytes());
    let nested = (0..4).fold(whole.clone(), |inner, _| gzip(&inner));
    for (bytes, words) in [
        (&bomb[..], "of blank lines"),
        (&dead, "100 times its size"),
        (&whole[..whole.len() - 5], "cut short"),
        (&nested, "times over"),
    ] {
        assert!(read_bytes(bytes, "test").map(drop).unwrap_err().to_string().contains(words), "{words}");
    }
}

#[test]
fn line_ends_and_long_lines_survive_the_buffer() {
    // Rows of three bytes put a CR at the end of one of the first buffers and its LF at the start of the next.
    let rows = 1_100_000;
    let bounds = read(format!("!\r\n{}", "O\r\n".repeat(rows))).pattern.body.bounds().unwrap();
    assert_eq!(bounds.height, rows.into());
    let long = read(format!("x = 1, y = 1\n{}12o!", " ".repeat((32 << 20) - 14)));
    assert_eq!(rle_rows(&long), "12o!");
}

#[test]
fn foreign_png_has_dark_pixels_live() {
    let pixels = [[0, 0, 0, 255], [255; 4], [255, 0, 0, 255], [0; 4], [230, 230, 230, 255], [20, 20, 20, 250]];
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 6, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
    let loaded = read(gzip(&file));
    assert_eq!((rle_rows(&loaded).as_str(), loaded.notices.len()), ("obo2bo!", 1));
    assert!(read_bytes(&file[..file.len() - 20], "test").is_err());

    let mut vast = Vec::new();
    drop(png::Encoder::new(&mut vast, 1_000_000_000, 1_000_000_000).write_header().unwrap());
    assert!(matches!(read_bytes(&vast, "test").map(drop).unwrap_err().cause, Cause::Limit(_)));
}
