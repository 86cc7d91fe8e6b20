//! The Board tab: the rule in brief, filling the board, its shape, and its engine.

use egui::{ComboBox, DragValue, Ui};
use glidefield_document::Command;
use glidefield_engine::EngineKind;
use glidefield_model::{Border, Topology, TwoStateRule};

use super::puzzle;
use super::rule::RuleForm;
use crate::action::Action;
use crate::scope::Scope;
use crate::{look, numbers};

#[derive(Clone, Copy, Default, PartialEq)]
enum TopologyChoice {
    #[default]
    Plane,
    Rectangle,
    Torus,
    Wrap64,
    /// One of Golly's bounded grids that this form cannot edit. The user types such a grid as a suffix of the rule.
    Grid,
}

const SHAPES: [(TopologyChoice, &str); 5] = [
    (TopologyChoice::Plane, "Unbounded plane"),
    (TopologyChoice::Rectangle, "Rectangle"),
    (TopologyChoice::Torus, "Torus"),
    (TopologyChoice::Wrap64, "2^64 torus"),
    (TopologyChoice::Grid, "Grid of the rule"),
];
const BORDERS: [(Border, &str); 3] =
    [(Border::Dead, "Dead"), (Border::Live, "Live"), (Border::Follow { live: false }, "Follows the rule")];

/// The board's shape, size and border as the user is editing them, before Apply is pressed.
pub(super) struct BoardForm {
    /// The board's topology when the form was last filled in, by which a change of the board is noticed.
    of: Topology,
    shape: TopologyChoice,
    size: [u32; 2],
    border: Border,
}

impl Default for BoardForm {
    fn default() -> Self {
        Self { of: Topology::Plane, shape: TopologyChoice::Plane, size: [512; 2], border: Border::Dead }
    }
}

impl BoardForm {
    /// Fills the form in from the board's `topology`, if that has changed since the last call (which left it in
    /// `self.of`). Otherwise the user's edits are kept.
    fn follow(&mut self, mut topology: Topology) {
        // A finite board's border can be set to evolve under the rule, and may then flip between live and dead as the
        // board runs. Ignore the border's present state, so that the form does not take such a flip for a change of the
        // board's shape.
        if let Topology::Bounded { border: Border::Follow { live }, .. } = &mut topology {
            *live = false;
        }
        if std::mem::replace(&mut self.of, topology) == topology {
            return;
        }
        let (width, height) = topology.size();
        self.size = [width.unwrap_or(self.size[0]), height.unwrap_or(self.size[1])];
        if let Topology::Bounded { border, .. } = topology {
            self.border = border;
        }
        self.shape = match topology {
            Topology::Plane => TopologyChoice::Plane,
            Topology::Bounded { .. } => TopologyChoice::Rectangle,
            Topology::Torus { .. } => TopologyChoice::Torus,
            Topology::Wrap64 => TopologyChoice::Wrap64,
            _ => TopologyChoice::Grid,
        };
    }

    /// The topology that the form's fields describe.
    fn topology(&self) -> Topology {
        let [width, height] = self.size;
        match self.shape {
            TopologyChoice::Plane => Topology::Plane,
            TopologyChoice::Rectangle => Topology::Bounded { width, height, border: self.border },
            TopologyChoice::Torus => Topology::Torus { width, height },
            TopologyChoice::Wrap64 => Topology::Wrap64,
            TopologyChoice::Grid => self.of,
        }
    }
}

/// Shows a labelled drop-down list that sets `value`. Only the first `offered` of `choices` can be picked. The rest
/// just give a name to a value that was set elsewhere.
fn choice<T: Copy + PartialEq>(ui: &mut Ui, label: &str, value: &mut T, choices: &[(T, &str)], offered: usize) {
    let shown = choices.iter().find(|(choice, _)| choice == value).map_or("", |(_, name)| name);
    look::row(ui, label, |ui| {
        ComboBox::from_id_salt(label).width(186.0).selected_text(shown).show_ui(ui, |ui| {
            for &(choice, name) in &choices[..offered] {
                ui.selectable_value(value, choice, name);
            }
        });
    });
}

/// Shows the Board page of the side panel: any puzzle, the rule, the buttons that fill the board, its shape and its
/// engine.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, form: &mut BoardForm, rule_form: &mut RuleForm) {
    puzzle::card(scope, ui);
    look::section(ui, "Rule");
    let rules = [(TwoStateRule::CONWAY, "Conway"), (TwoStateRule::GREEN_RED, "Green vs. Red")];
    if let Some(rule) = look::segments(ui, scope.status.setting.rule.two_states(), &rules) {
        scope.request(Command::SetRule(rule.into()));
    }
    rule_form.field(scope, ui);

    look::section(ui, "Cells");
    ui.horizontal(|ui| {
        let mut button = |text, action, width| scope.bind(ui.add_sized([width, 26.0], egui::Button::new(text)), action);
        button("Reset Random", Action::Random, 118.0);
        button("Clear", Action::Clear, 73.0);
        button("Open…", Action::Open, 73.0);
    });
    look::row(ui, "Density", |ui| {
        let mut percent = (scope.settings.density * 100.0).round() as u8;
        ui.spacing_mut().slider_width = 128.0;
        let value = ui.add_sized([52.0, 24.0], DragValue::new(&mut percent).range(0..=100).suffix("%"));
        let slider = ui.add(egui::Slider::new(&mut percent, 0..=100).show_value(false));
        if (value | slider).on_hover_text("The share of live cells in a random fill").changed() {
            scope.settings.density = f64::from(percent) / 100.0;
        }
    });
    look::section(ui, "Shape");
    board_form(scope, ui, form);
    look::section(ui, "Engine");
    engine_choice(scope, ui);
}

/// Shows the fields for the board's shape, size and border, and an Apply button while they differ from the board's.
fn board_form(scope: &mut Scope<'_>, ui: &mut Ui, form: &mut BoardForm) {
    form.follow(scope.status.setting.topology);
    // The list offers only the first 4 of `SHAPES`. The fifth stands for one of Golly's bounded grids, which the user
    // types as a suffix of the rule.
    choice(ui, "Topology", &mut form.shape, &SHAPES, 4);
    if matches!(form.shape, TopologyChoice::Rectangle | TopologyChoice::Torus) {
        look::row(ui, "Size", |ui| {
            let [width, height] = &mut form.size;
            let side = |ui: &mut Ui, value: &mut u32, name: &str| {
                ui.name_inputs(name, |ui| {
                    ui.add_sized([83.0, 24.0], DragValue::new(value).range(1..=Topology::MAX_SIDE))
                });
            };
            side(ui, height, "Height");
            ui.weak("×");
            side(ui, width, "Width");
        });
    }
    if form.shape == TopologyChoice::Rectangle {
        choice(ui, "Border", &mut form.border, &BORDERS, 3);
    }
    // `form.of` is the board's present topology.
    if form.topology() != form.of {
        let apply = ui.add_sized([ui.available_width(), 26.0], look::primary(ui, "Apply"));
        if apply.on_hover_text("Move the cells to this board").clicked() {
            scope.request(Command::SetBoard(form.topology()));
        }
    }
}

/// Shows the drop-down list that chooses the engine, and the memory that the board and its undo history take.
fn engine_choice(scope: &mut Scope<'_>, ui: &mut Ui) {
    let status = scope.status;
    // `status.pinned` is the engine that the user chose, which may be `Auto`, and `status.engine` is the engine that is
    // running.
    let auto = if status.pinned == EngineKind::Auto { format!("auto, now {}", status.engine) } else { "auto".into() };
    let name = |&kind: &EngineKind| (kind, if kind == EngineKind::Auto { &*auto } else { kind.name() });
    let names: Vec<_> = EngineKind::ALL.iter().map(name).collect();
    let mut kind = status.pinned;
    choice(ui, "Run on", &mut kind, &names, names.len());
    if kind != status.pinned {
        scope.request(Command::SetEngine(kind));
    }
    let [board, history] = [status.engine_bytes, status.history_bytes].map(numbers::mebibytes);
    look::note(ui, format!("The board takes {board}, its history {history}."));
}
