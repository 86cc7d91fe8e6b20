//! Patterns under table and range rules open whole, as an earlier release wrote them in `tests/stored`.

use glidefield_format::read_path;
use glidefield_model::Point;
use glidefield_testing::files::stored;

#[test]
fn patterns_of_other_rules_open_whole() {
    for (name, rule) in [("table.rle", "Mine"), ("table.mc", "Mine"), ("range.rle", "R2,C4,M0,S2..3,B3..3,NN")] {
        let loaded = read_path(&stored(&format!("0.2.0/{name}"))).unwrap();
        let cells = loaded.pattern.body.cells().unwrap();
        assert!(loaded.notices.is_empty() && !loaded.partial, "{name}");
        assert_eq!([0, 1, 2, 3].map(|x| cells.state(Point::new(x, 0))), [1, 2, 3, 0], "{name}");
        assert_eq!(loaded.pattern.setting.rule.to_string(), rule);
    }
}
