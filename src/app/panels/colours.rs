//! The part of the Look page in which the user replaces the theme's colours.

use egui::Ui;
use glidefield_model::rule::Rgb;
use glidefield_render::Palette;

use crate::colours::OwnColours;
use crate::scope::Scope;
use crate::{colour_picker, look};

/// Shows a swatch called `name`, which opens a picker. It shows `usual` until the user has picked a colour `own`.
fn swatch(ui: &mut Ui, name: &str, own: &mut Option<Rgb>, usual: Rgb) {
    ui.horizontal(|ui| {
        let mut colour = own.unwrap_or(usual);
        if colour_picker::swatch(ui, &format!("Colour of {}", name.to_lowercase()), &mut colour) {
            *own = Some(colour);
        }
        ui.label(name);
    });
}

pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui) {
    let theme = scope.settings.theme;
    let usual = Palette::new(theme, &Default::default());
    let [red, green, blue, _] = look::accent(ui).to_array();
    let mut own = scope.settings.colours.of(theme);
    ui.columns_const(|[left, right]| {
        swatch(left, "Live cells", &mut own.live, usual.live);
        swatch(left, "Dead cells", &mut own.dead, usual.dead);
        swatch(left, "Selection", &mut own.selection, [red, green, blue]);
        swatch(right, "Paste", &mut own.paste, usual.ramp[2]);
        swatch(right, "Ghost", &mut own.ghost, usual.ramp[1]);
        let reset = right.add_enabled(own != OwnColours::default(), egui::Button::new("Theme's colours"));
        if reset.clicked() {
            own = OwnColours::default();
        }
    });
    scope.settings.colours.set(theme, own);
    if scope.status.setting.rule.states() > 2 {
        look::note(ui, "This rule's states keep their own colours, which a .rule file of its name can change.");
    }
}
