//! A swatch that opens a picker. The toolkit's own picker has a button whose icon is in none of the window's fonts.

use egui::style::StyleModifier;
use egui::{Button, DragValue, Popup, PopupCloseBehavior, Slider, Ui};
use glidefield_model::rule::Rgb;

use crate::look;

/// Shows a swatch called `name`, with which the user can change `colour`. Returns true if that has changed.
pub(crate) fn swatch(ui: &mut Ui, name: &str, colour: &mut Rgb) -> bool {
    let before = *colour;
    let button = Button::new("").fill(look::colour(before)).stroke(ui.visuals().window_stroke);
    let button = ui.add(button.min_size(ui.spacing().interact_size)).accessible_name(name);
    // A menu's style would draw the fields without their frames.
    Popup::menu(&button).style(StyleModifier::default()).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(
        |ui| {
            ui.spacing_mut().slider_width = 180.0;
            for (channel, label) in colour.iter_mut().zip(["Red", "Green", "Blue"]) {
                ui.add(Slider::new(channel, 0..=255).text(label));
            }
            let mut code = u32::from_be_bytes([0, colour[0], colour[1], colour[2]]);
            let field = DragValue::new(&mut code).range(0..=0xFF_FFFF).speed(0.0);
            let field = field.custom_formatter(|code, _| format!("#{:06X}", code as u32));
            let field = field
                .custom_parser(|text| u32::from_str_radix(text.trim().trim_start_matches('#'), 16).ok().map(f64::from));
            ui.name_inputs("Hexadecimal code", |ui| ui.add(field));
            colour.copy_from_slice(&code.to_be_bytes()[1..]);
        },
    );
    *colour != before
}
