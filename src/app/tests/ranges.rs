//! The Rule page under a range rule.

use egui::Key;
use egui_kittest::kittest::Queryable;
use glidefield_testing::boards::evolved;

use super::{CTRL, GLIDER, Window};

const BOSCO: &str = "R5,C0,M1,S34..58,B34..45,NM";

impl Window {
    fn rule(&self) -> String {
        self.status().setting.rule.to_string()
    }

    /// Drags the slider of this name through some shares of its length.
    fn slide(&mut self, name: &str, shares: &[f32]) {
        self.harness.get_by_role_and_label(egui::Role::Slider, name).scroll_to_me();
        (0..2).for_each(|_| self.settle());
        let rail = self.harness.get_by_role_and_label(egui::Role::Slider, name).rect();
        self.drag(&shares.iter().map(|&share| rail.lerp_inside(egui::vec2(share, 0.5))).collect::<Vec<_>>());
    }
}

fn under_bosco() -> Window {
    let mut window = Window::on(GLIDER);
    window.click("Rule");
    window.click("Wider");
    assert!(window.rule() == BOSCO && window.shows("A count is at most 121"));
    window
}

#[test]
fn sliders_change_a_running_board_and_a_drag_undoes_as_one() {
    let mut window = under_bosco();
    window.slide("Birth to", &[0.5, 0.6, 0.8, 0.999]);
    assert_eq!(window.rule(), "R5,C0,M1,S34..58,B34..121,NM");
    window.press_with(CTRL, Key::Z);
    assert_eq!((window.rule(), window.cells().count()), (BOSCO.into(), 5));
    window.click("Play");
    window.slide("Survival from", &[0.3, 0.999]);
    assert_eq!(window.rule(), "R5,C0,M1,S121..121,B34..45,NM");
    assert!(window.status().playing);
}

#[test]
fn the_range_scales_the_counts_down_to_one_and_back() {
    let mut window = under_bosco();
    window.slide("Range", &[0.3, 0.1, 0.001]);
    assert_eq!(window.rule(), "B3/S23");
    window.slide("Range", &[0.5, 0.999]);
    assert_eq!(window.rule(), "R500,C0,M1,S281554..480298,B281554..372645,NM");
    window.click("3 × 3");
    assert!(window.rule() == "B3/S23" && window.shows("Birth on 3"));
}

#[test]
fn intervals_that_meet_in_a_drag_part_again_and_later_edits_undo_apart() {
    let mut window = Window::on("x = 1, y = 1, rule = R2,C2,S6-9,B4-5,8-9,14-15\no!");
    window.click("Rule");
    window.slide("Birth to", &[0.2, 0.999, 0.001]);
    assert_eq!(window.rule(), "R2,C0,S6-9,B1,8-9,14-15");
    window.slide("Birth 3 from", &[0.6, 0.001]);
    window.click("3 × 3");
    window.press_with(CTRL, Key::Z);
    assert_eq!(window.rule(), "R2,C0,S6-9,B1-15");
}

#[test]
fn a_selection_of_triangles_advances_as_the_board_does() {
    for (corner, grid) in [(0, ""), (1, ""), (0, ":P22,20"), (1, ":P22,20")] {
        let mut window =
            Window::on(&format!("#CXRLE Pos=3,3\nx = 2, y = 1, rule = R1,C0,S1,B1,NW010100000L{grid}\n2o!"));
        let expected = evolved(&window.pattern(), 1);
        window.select((corner, 0), (7, 6));
        window.press_with(CTRL, Key::Space);
        assert_eq!(window.cells(), expected, "{corner}");
    }
}
