//! Every known name of a rule, given in a file's header, reads as the rule that it stands for.

use glidefield_format::Rules;
use glidefield_model::rule::names;

#[test]
fn every_name_reads_as_its_own_rule() {
    assert!(names().count() > 640);
    for (name, notation) in names() {
        let file = format!("x = 1, y = 1, rule = {name}\no!");
        let loaded = Rules::default().read_bytes(file.as_bytes(), name).unwrap();
        assert_eq!(Ok(loaded.pattern.setting.rule), notation.parse(), "{name}");
        assert!(loaded.notices.is_empty(), "{name}");
    }
}
